//! Declarations and their parts.

use super::{Arguments, Block, Kind, Node, Path, Token};

choice! {
    /// What may stand in a file, a namespace or a class.
    TopLevel {
        Declaration(Declaration), FunctionDefinition(Item), Pragma(Pragma), Namespace(Namespace),
        NamespaceAlias(NamespaceAlias), Linkage(Linkage), Template(Template), Using(Using),
        Alias(Alias), StaticAssert(StaticAssert), Skipped(Skipped),
    }
}

constructs! {
    Declaration(Declaration) { declarators: many(InitDeclarator), has_declarators: has(InitDeclarator) }
    /// What can follow `template <...>`.
    Item(Declaration | FunctionDefinition | Alias) {
        body: child(Block),
        member_initializers: many(MemberInitializer),
    }
    Pragma(Pragma) { line: token(PragmaLine) }
    /// `namespace a::b` has two names.
    Namespace(Namespace) { names: many(Path), is_inline: has(InlineKw) }
    NamespaceAlias(NamespaceAlias) { name: name(), target: child(Path) }
    Linkage(Linkage) { language: token(String) }
    Template(Template) {
        /// An explicit instance that another unit makes.
        is_extern: has(ExternKw),
    }
    Using(Using) { path: one(Path), is_of_namespace: has(NamespaceKw) }
    Alias(Alias) { name: name(), type_name: child(TypeName) }
    StaticAssert(StaticAssert) { arguments: one(Arguments) }
    /// Its own tokens, and the bodies that were found among them.
    Skipped(Skipped) { blocks: many(Block) }

    InitDeclarator(InitDeclarator) { value: operand(), width: inside(BitWidth), is_bit_field: has(BitWidth) }
    Declarator(Declarator) {
        /// `Pointer`s, then a `Name` or a nested declarator, then `Extent`s and `Parameters`.
        parts: children(),
        name: name(),
        trailing_result: child(TypeName),
        /// Of a member function.
        is_const: has(ConstKw),
    }
    Pointer(Pointer) {
        /// Names that can only be macros for qualifiers.
        macros: many(Path),
        is_restrict: has(RestrictKw),
    }
    Extent(Extent) { size: operand() }
    Parameters(Parameters) { all: many(Parameter), is_variadic: has(Ellipsis), are_several: has(Comma) }
    Parameter(Parameter) { default: operand() }
    MemberInitializer(MemberInitializer) { member: one(Path) }

    Record(Record) { name: name(), arguments: child(TemplateArguments), members: child(Members) }
    Enum(Enum) { name: name(), is_scoped: has(StructKw), base: child(TypeName), list: one(Enumerators) }
    Enumerators(Enumerators) { all: many(Enumerator) }
    Enumerator(Enumerator) { name: name(), value: operand() }
    Typeof(Typeof) { keyword: token(), operand: inside(Arguments) }
    AttributeList(AttributeList) { all: many(Attribute) }
    Attribute(Attribute) { name: name(), arguments: one(Arguments) }
}

impl<'t> Template<'t> {
    /// `TemplateParameter`s for types, and `Parameter`s for values.
    pub fn parameters(self) -> impl Iterator<Item = Node<'t>> {
        self.0.nodes().filter(|it| matches!(it.kind(), Kind::TemplateParameter | Kind::Parameter))
    }

    pub fn item(self) -> Option<Node<'t>> {
        self.0
            .last_child()
            .filter(|it| !matches!(it.kind(), Kind::TemplateParameter | Kind::Parameter))
    }

    pub fn is_explicit_instance(self) -> bool {
        !self.0.has(Kind::Less)
    }
}

impl<'t> Item<'t> {
    pub fn first_declarator(self) -> Option<Node<'t>> {
        self.0.child(Kind::InitDeclarator).unwrap_or(self.0).child(Kind::Declarator)
    }

    /// The class that it declares, if it declares nothing else.
    pub fn record(self) -> Option<Record<'t>> {
        Record::cast(self.0.child(Kind::Specifiers)?.child(Kind::Record)?)
            .filter(|_| self.first_declarator().is_none())
    }

    pub fn name(self) -> Option<Path<'t>> {
        let holder = self.first_declarator().or(self.record().map(Record::syntax));
        holder.unwrap_or(self.0).child(Kind::Name).map(Path)
    }

    /// Those after its name, if it is a specialization.
    pub fn arguments(self) -> Option<Node<'t>> {
        self.record()
            .map(Record::syntax)
            .or(self.name().map(Path::syntax))?
            .children_of(Kind::TemplateArguments)
            .last()
    }

    pub fn is_function(self) -> bool {
        self.first_declarator().is_some_and(|it| it.has(Kind::Parameters))
    }

    pub fn has_keyword(self, word: &str) -> bool {
        self.0.child(Kind::Specifiers).is_some_and(|it| it.tokens().any(|it| it.text() == word))
    }
}

impl<'t> Record<'t> {
    pub fn is_union(self) -> bool {
        self.0.first_token_kind() == Kind::UnionKw
    }

    /// Each is a `TypeName`.
    pub fn bases(self) -> impl Iterator<Item = Node<'t>> {
        self.0.children_of(Kind::Bases).flat_map(Node::nodes)
    }

    pub fn has_virtual_base(self) -> bool {
        self.0.children_of(Kind::Bases).flat_map(Node::tokens).any(|it| it.text() == "virtual")
    }

    /// Whether any member may be other than public.
    pub fn limits_access(self) -> bool {
        let mut words = self.0.tokens().chain(self.members().into_iter().flat_map(Node::tokens));
        words.any(|it| matches!(it.text(), "class" | "private" | "protected"))
    }
}

impl<'t> InitDeclarator<'t> {
    /// An expression, a list in braces, or `Arguments`.
    pub fn initializer(self) -> Option<Node<'t>> {
        self.0.nodes().find(|it| it.kind().is_expression() || it.kind() == Kind::Arguments)
    }
}

impl<'t> MemberInitializer<'t> {
    /// A list in braces, or `Arguments`.
    pub fn value(self) -> Option<Node<'t>> {
        self.0.last_child()
    }
}

impl Pointer<'_> {
    /// `*`, `^`, `&` or `&&`.
    pub fn operator(self) -> Kind {
        self.0.first_token_kind()
    }
}

impl AttributeList<'_> {
    /// Then it is not parsed, and holds only tokens.
    pub fn is_in_brackets(self) -> bool {
        self.0.first_token_kind() == Kind::LBracket
    }
}
