package cli

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func loadPackage(t *testing.T, dir string) *packages.Package {
	mode := packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	loaded := orFatal(packages.Load(&packages.Config{Mode: mode, Dir: dir}, "."))(t)
	if packages.PrintErrors(loaded) > 0 {
		t.FailNow()
	}
	return loaded[0]
}

// goAPI describes the root package. A type of ours goes by the way to it, such as Result.Usage, so that it may move or be renamed.
type goAPI struct {
	surface
	root *types.Package
	// inProgress stops the description of a type that contains itself.
	inProgress map[*types.Named]bool
}

func listGoAPI(t *testing.T, s surface) {
	api := goAPI{s, loadPackage(t, repositoryRoot).Types, map[*types.Named]bool{}}
	for _, name := range api.root.Scope().Names() {
		if !ast.IsExported(name) {
			continue
		}
		switch object := api.root.Scope().Lookup(name).(type) {
		case *types.TypeName:
			s.add("type %s %s", name, api.members(name, object.Type()))
		case *types.Const:
			s.add("const %s %s = %s", name, api.describe(name, object.Type()), object.Val().ExactString())
		default:
			s.add("%s %s", name, api.describe(name, object.Type()))
		}
	}
}

// describe gives the shape of a type, and adds lines for what can be reached through it.
func (api goAPI) describe(path string, of types.Type) string {
	switch of := types.Unalias(of).(type) {
	case *types.Pointer:
		return "*" + api.describe(path, of.Elem())
	case *types.Slice:
		return "[]" + api.describe(path+"[]", of.Elem())
	case *types.Map:
		return "map[" + api.describe(path+"[key]", of.Key()) + "]" + api.describe(path+"[]", of.Elem())
	case *types.Signature:
		list := func(label string, tuple *types.Tuple) string {
			var shapes []string
			for i := range tuple.Len() {
				shapes = append(shapes, api.describe(fmt.Sprintf("%s(%s %d)", path, label, i+1), tuple.At(i).Type()))
			}
			return strings.Join(shapes, ", ")
		}
		variadic := map[bool]string{true: "..."}[of.Variadic()]
		return fmt.Sprintf("func(%s%s) (%s)", list("in", of.Params()), variadic, list("out", of.Results()))
	case *types.TypeParam:
		return fmt.Sprintf("T%d", of.Index())
	case *types.Struct:
		return api.members(path, of)
	case *types.Named:
		if pkg := of.Obj().Pkg(); pkg == nil || !strings.HasPrefix(pkg.Path(), api.root.Path()) {
			return of.String()
		}
		isPublic := false
		for _, name := range api.root.Scope().Names() {
			if object, isType := api.root.Scope().Lookup(name).(*types.TypeName); isType && object.Exported() && types.Identical(object.Type(), of) {
				api.add("%s is %s", path, name)
				isPublic = true
			}
		}
		// A public type is recorded once, under its name. A check goes on, since the name may be newer than the record.
		if api.inProgress[of] || isPublic && *recordRelease {
			return kindOf(of)
		}
		api.inProgress[of] = true
		defer delete(api.inProgress, of)
		return api.members(path, of)
	default:
		return of.String()
	}
}

func kindOf(of types.Type) string {
	if basic, isBasic := of.Underlying().(*types.Basic); isBasic {
		return basic.Name()
	}
	return strings.ToLower(reflect.TypeOf(of.Underlying()).Elem().Name())
}

// members adds the exported methods and fields of a type, promoted ones too.
func (api goAPI) members(path string, of types.Type) string {
	receiver := types.Type(types.NewPointer(of))
	if types.IsInterface(of) {
		receiver = of
	}
	for method := range types.NewMethodSet(receiver).Methods() {
		if name := path + "." + method.Obj().Name(); method.Obj().Exported() {
			api.add("%s %s", name, api.describe(name, method.Type()))
		}
	}
	switch underlying := of.Underlying().(type) {
	case *types.Struct:
		for _, field := range fieldsOf(underlying, func(field structField) bool { return field.Embedded() }) {
			if name := path + "." + field.Name(); field.Exported() {
				api.add("%s %s", name, api.describe(name, field.Type()))
			}
		}
	case *types.Slice, *types.Map, *types.Signature:
		api.add("%s holds %s", path, api.describe(path, underlying))
	}
	return kindOf(of)
}

type structField struct {
	*types.Var
	jsonName string
	// promotes is set for an embedded struct whose fields follow it in the list.
	promotes bool
}

// fieldsOf lists a struct's fields, and those of the embedded structs that descend accepts.
func fieldsOf(of *types.Struct, descend func(structField) bool) (fields []structField) {
	for i := range of.NumFields() {
		field := structField{Var: of.Field(i)}
		field.jsonName, _, _ = strings.Cut(reflect.StructTag(of.Tag(i)).Get("json"), ",")
		inner := field.Type().Underlying()
		if pointer, isPointer := inner.(*types.Pointer); isPointer {
			inner = pointer.Elem().Underlying()
		}
		embedded, isStruct := inner.(*types.Struct)
		field.promotes = isStruct && descend(field)
		fields = append(fields, field)
		if field.promotes {
			fields = append(fields, fieldsOf(embedded, descend)...)
		}
	}
	return fields
}

// printedArgument says, for each function that prints JSON, which of its arguments is printed.
var printedArgument = map[string]int{"printJSON": 0, "printOr": 1, "print": 1}

// listJSONOutputs finds the values that the code of each top-level command can print as JSON, and lists their fields.
// Running every command instead would miss the fields that are left out when empty.
func listJSONOutputs(t *testing.T, s surface) {
	pkg := loadPackage(t, ".")
	functions := map[types.Object]*ast.FuncDecl{}
	var root *ast.FuncDecl
	for _, file := range pkg.Syntax {
		for _, declaration := range file.Decls {
			if function, isFunction := declaration.(*ast.FuncDecl); isFunction {
				functions[pkg.TypesInfo.Defs[function.Name]] = function
				if function.Name.Name == "rootCommand" {
					root = function
				}
			}
		}
	}
	usedBy := func(function *ast.FuncDecl) (used []*ast.FuncDecl) {
		for node := range ast.Preorder(function) {
			name, _ := node.(*ast.Ident)
			if callee, isFunction := pkg.TypesInfo.Uses[name].(*types.Func); isFunction && functions[callee.Origin()] != nil {
				used = append(used, functions[callee.Origin()])
			}
		}
		return used
	}
	for _, constructor := range usedBy(root) {
		command, isCommand := strings.CutSuffix(constructor.Name.Name, "Command")
		reached := []*ast.FuncDecl{constructor}
		for i := 0; isCommand && i < len(reached); i++ {
			for _, callee := range usedBy(reached[i]) {
				if callee != root && !slices.Contains(reached, callee) {
					reached = append(reached, callee)
				}
			}
			s.addPrinted(command+" ", reached[i], pkg.TypesInfo)
		}
	}
}

func (s surface) addPrinted(path string, function *ast.FuncDecl, info *types.Info) {
	for node := range ast.Preorder(function) {
		if callback, isFunction := node.(*ast.FuncLit); isFunction {
			s.addReturnedAsAny(path, callback, info)
		}
		call, isCall := node.(*ast.CallExpr)
		if !isCall {
			continue
		}
		method, isMethod := call.Fun.(*ast.SelectorExpr)
		if !isMethod {
			continue
		}
		at, prints := printedArgument[method.Sel.Name]
		if !prints || at >= len(call.Args) {
			continue
		}
		value := call.Args[at]
		literal, isLiteral := value.(*ast.CompositeLit)
		if _, isMap := info.TypeOf(value).(*types.Map); !isLiteral || !isMap {
			s.addJSON(path, info.TypeOf(value), nil)
			continue
		}
		for _, element := range literal.Elts {
			pair := element.(*ast.KeyValueExpr)
			s.addJSON(path+"."+constant.StringVal(info.Types[pair.Key].Value), info.TypeOf(pair.Value), nil)
		}
	}
}

// addReturnedAsAny covers a callback that hands what is to be printed to shared code, as that of run does.
func (s surface) addReturnedAsAny(path string, callback *ast.FuncLit, info *types.Info) {
	results := info.TypeOf(callback).(*types.Signature).Results()
	for node := range ast.Preorder(callback) {
		statement, isReturn := node.(*ast.ReturnStmt)
		if !isReturn || len(statement.Results) != results.Len() {
			continue
		}
		for i, value := range statement.Results {
			if results.At(i).Type().String() == "any" {
				s.addJSON(path, info.TypeOf(value), nil)
			}
		}
	}
}

func (s surface) addJSON(path string, of types.Type, parents []types.Type) {
	if slices.ContainsFunc(parents, func(parent types.Type) bool { return types.Identical(parent, of) }) {
		return
	}
	parents = append(parents, of)
	leaf := func(kind string) {
		if strings.Contains(path, ".") {
			s.add("%s %s", path, kind)
		}
	}
	methods := types.NewMethodSet(types.NewPointer(of))
	switch underlying := of.Underlying().(type) {
	case *types.Pointer:
		s.addJSON(path, underlying.Elem(), parents)
	case *types.Basic:
		switch {
		case underlying.Info()&types.IsString != 0 || methods.Lookup(nil, "MarshalText") != nil:
			leaf("string")
		case underlying.Info()&types.IsBoolean != 0:
			leaf("boolean")
		default:
			leaf("number")
		}
	case *types.Slice:
		if methods.Lookup(nil, "MarshalJSON") != nil {
			leaf("any")
		} else if types.Identical(underlying.Elem(), types.Typ[types.Byte]) {
			leaf("string")
		} else {
			s.addJSON(path+"[]", underlying.Elem(), parents)
		}
	case *types.Map:
		s.addJSON(path+".*", underlying.Elem(), parents)
	case *types.Struct:
		if methods.Lookup(nil, "MarshalText") != nil {
			leaf("string")
			return
		}
		for _, field := range fieldsOf(underlying, func(field structField) bool { return field.Embedded() && field.jsonName == "" }) {
			if field.jsonName == "" {
				field.jsonName = field.Name()
			}
			if field.Exported() && !field.promotes && field.jsonName != "-" {
				s.addJSON(path+"."+field.jsonName, field.Type(), parents)
			}
		}
	default:
		leaf("any")
	}
}
