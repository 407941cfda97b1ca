package report

import "slices"

// Join returns one report that holds all that the others do, and the lowest score.
func Join(reports ...Report) Report {
	var all Report
	for _, r := range reports {
		all.Sides, all.Versions = append(all.Sides, r.Sides...), append(all.Versions, r.Versions...)
		for _, s := range r.Servers {
			all.Servers = withServer(all.Servers, s)
		}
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

// withServer adds s to rows. A name has one row, since a finding knows its server by name.
func withServer(rows []Server, s Server) []Server {
	i := slices.IndexFunc(rows, func(row Server) bool { return row.Name == s.Name })
	if i < 0 {
		return append(rows, s)
	}
	for _, step := range s.Steps {
		if !slices.Contains(rows[i].Steps, step) {
			rows[i].Steps = append(slices.Clip(rows[i].Steps), step)
		}
	}
	return rows
}
