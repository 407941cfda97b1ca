package cassette

// ParseJournal returns the session that the bytes of a journal hold so far, and
// false if they are no journal. Unlike Open, it also gives a session that
// repeats a stored one, so it serves to watch a recorder at work.
func ParseJournal(data []byte) (*Session, bool) {
	r, ok := assemble("journal", data)
	if !ok {
		return nil, false
	}
	if !r.ended {
		r.journal = r.id
	}
	return r.Session, true
}
