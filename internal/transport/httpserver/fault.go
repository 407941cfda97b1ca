package httpserver

import "strconv"

// Fault is what the transport does wrong to one request. The zero Fault is none.
type Fault struct {
	// Status, if set, refuses the request with that status and with RetryAfter,
	// in seconds. The server never sees the request.
	Status     int
	RetryAfter int
	// Challenge, if set, is sent as WWW-Authenticate, in the place of RetryAfter.
	Challenge string
	// Expire ends the request's session, and refuses the request with 404.
	Expire bool
	// Cut breaks the connection in the middle of the answer.
	Cut bool
}

// injectFault applies the first fault that a request of the POST draws.
func (h *Handler) injectFault(x *exchange) *refusal {
	if h.options.Fault == nil {
		return nil
	}
	for _, request := range x.post.requests {
		switch fault := h.options.Fault(x.r, request); {
		case fault.Challenge != "":
			return refuse(fault.Status, "a fault injected by mcpreel").with("WWW-Authenticate", fault.Challenge)
		case fault.Status != 0:
			return refuse(fault.Status, "a fault injected by mcpreel").
				with("Retry-After", strconv.Itoa(fault.RetryAfter))
		case fault.Expire && x.session.counts():
			h.sessions.end(x.session)
			return noSuchSession()
		case fault.Cut:
			x.cut = true
			return nil
		}
	}
	return nil
}
