package report

// Join returns one report that holds all that the others do, and the lowest score.
func Join(reports ...Report) Report {
	var all Report
	for _, r := range reports {
		all.Sides, all.Servers, all.Versions = append(all.Sides, r.Sides...), append(all.Servers, r.Servers...), append(all.Versions, r.Versions...)
		all.Findings, all.Excused = append(all.Findings, r.Findings...), append(all.Excused, r.Excused...)
		all.Accepted += r.Accepted
		if r.Tests != nil && all.Tests == nil {
			all.Tests = []Test{}
		}
		all.Tests = append(all.Tests, r.Tests...)
		if r.Score != nil && (all.Score == nil || r.Score.Points < all.Score.Points) {
			all.Score = r.Score
		}
	}
	return all
}
