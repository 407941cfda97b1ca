package ljson

import "testing"

func TestPointersAndReferences(t *testing.T) {
	const root = `{"a/~":[1,{"0":2}],"b c":3}`
	for pointer, want := range map[string]struct{ at, near string }{
		"":           {root, root},
		"/a~1~0/1/0": {"2", "2"},
		"/a~1~0/1/x": {"", `{"0":2}`},
		"/a~1~0/-1":  {"", `[1,{"0":2}]`},
		"b c":        {"", root},
	} {
		if at, near := AtPointer(Value(root), pointer), NearPointer(Value(root), pointer); string(at) != want.at || string(near) != want.near {
			t.Errorf("%q: got %s, near %s; want %v", pointer, at, near, want)
		}
	}
	for ref, want := range map[string]string{"#": root, "#/b%20c": "3", "": "", "other.json#/b%20c": "", "#anchor": ""} {
		if got := AtReference(Value(root), ref); string(got) != want {
			t.Errorf("%q: got %s, want %s", ref, got, want)
		}
	}
}
