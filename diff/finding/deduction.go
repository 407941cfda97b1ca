package finding

// Deduction is what the findings of one rule took from a score.
type Deduction struct {
	Rule     string   `json:"rule"`
	Category Category `json:"category"`
	// Count is the number of findings.
	Count int `json:"count"`
	// Points is what they cost together, after any cap.
	Points int `json:"points"`
}
