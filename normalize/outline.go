package normalize

// Outline returns a text that two stored requests share if they differ only in
// what their placeholders and volatile places held, and so answer for the same
// live requests. It is "" for a request that has no such place.
func (n *Normalizer) Outline(stored JSON) string {
	if len(n.volatile)+len(n.volatilePatterns) == 0 && !mayHoldMark(stored) {
		return ""
	}
	if holes, outline := n.outline(n.essence(stored)); len(holes) > 0 {
		return outline
	}
	return ""
}
