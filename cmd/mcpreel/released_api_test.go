package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestReleasedGoAPIRemains(t *testing.T) {
	public := publicPackages(t)
	keepsPromises(t, "api.txt", func(released []string) []string { return apiLines(public, released) })
}

func publicPackages(t *testing.T) (public []*types.Package) {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Export}}",
		"./assert/...", "./cassette/...", "./diff/...", "./normalize/...", "./proxy/...")
	list.Dir, list.Stderr = testkit.Root(), os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for line := range strings.Lines(string(out)) { // a package comes after those that it imports
		path, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		exports[path] = file
		if strings.HasPrefix(path, modulePath) && !strings.Contains(path, "/internal/") {
			pkg, err := compiled.Import(path)
			if err != nil {
				t.Fatal(err)
			}
			public = append(public, pkg)
		}
	}
	return public
}

// apiLister spells a type by a name that its users can write, and not by where it
// is declared, so that a type may move behind an alias.
type apiLister struct {
	names map[*types.TypeName]string
	lines []string
}

// apiLines lists what a program can use. Types get the names that the release had.
func apiLines(public []*types.Package, released []string) []string {
	exported := map[string]types.Object{}
	var order []string
	for _, pkg := range public {
		for _, name := range pkg.Scope().Names() {
			if full := strings.TrimPrefix(pkg.Path(), modulePath) + "." + name; token.IsExported(name) {
				exported[full], order = pkg.Scope().Lookup(name), append(order, full)
			}
		}
	}
	slices.Sort(order)
	l := &apiLister{names: map[*types.TypeName]string{}}
	for _, name := range order {
		named, ok := types.Unalias(exported[name].Type()).(*types.Named)
		_, isType := exported[name].(*types.TypeName)
		known := released == nil || slices.ContainsFunc(released, func(line string) bool { return strings.HasPrefix(line, "type "+name+" ") })
		if ok && isType && known && l.names[named.Obj()] == "" {
			l.names[named.Obj()] = name
		}
	}
	for _, name := range order {
		switch object := exported[name].(type) {
		case *types.Const:
			l.add("const %s %s = %s", name, l.spell(object.Type()), object.Val())
		case *types.Var:
			l.add("var %s %s", name, l.spell(object.Type()))
		case *types.Func:
			l.add("func %s %s", name, l.spell(object.Type()))
		case *types.TypeName:
			if spelled := l.spell(object.Type()); spelled != name {
				l.add("type %s = %s", name, spelled)
			} else {
				l.members(name, types.Unalias(object.Type()))
			}
		}
	}
	return l.lines
}

func (l *apiLister) add(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func (l *apiLister) members(name string, t types.Type) {
	l.add("type %s %s", name, l.spell(t.Underlying()))
	if types.Comparable(t) {
		l.add("comparable %s", name)
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			if field := s.Field(i); field.Exported() {
				l.add("%s", strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", name, field.Name(), l.spell(field.Type()), s.Tag(i))))
			}
		}
	}
	for receiver, t := range map[string]types.Type{name: t, "*" + name: types.NewPointer(t)} {
		for method := range types.NewMethodSet(t).Methods() {
			if method.Obj().Exported() {
				l.add("method %s.%s %s", receiver, method.Obj().Name(), l.spell(method.Type()))
			}
		}
	}
}

func (l *apiLister) spell(t types.Type) string {
	var parts []string
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		object := t.Obj()
		if object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path(), modulePath) {
			if l.names[object] == "" { // reached through a field or a result alone
				l.names[object] = "unnamed." + object.Name()
				l.members(l.names[object], t)
			}
			return l.names[object]
		}
		for argument := range t.TypeArgs().Types() {
			parts = append(parts, "["+l.spell(argument)+"]")
		}
		if object.Pkg() == nil {
			return object.Name()
		}
		return object.Pkg().Path() + "." + object.Name() + strings.Join(parts, "")
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Map:
		return "map[" + l.spell(t.Key()) + "]" + l.spell(t.Elem())
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, l.spell(v.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	case *types.Signature:
		if t.Variadic() {
			return "func..." + l.spell(t.Params()) + " " + l.spell(t.Results())
		}
		return "func" + l.spell(t.Params()) + " " + l.spell(t.Results())
	case *types.Interface: // whole, since a new method breaks those who implement it
		for method := range t.Methods() {
			parts = append(parts, method.Name()+" "+l.spell(method.Type()))
		}
		return "interface{" + strings.Join(parts, "; ") + "}"
	case *types.Struct:
		return "struct"
	default:
		return t.String()
	}
}
