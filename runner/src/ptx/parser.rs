//! The grammar of PTX, from the "Syntax" and "Directives" chapters of its ISA.

use super::lexer::{Kind, Lexer, Token};
use super::{
    Error, Function, Instruction, Location, Module, Operand, Space, Statement, Type, Variable,
};

const MAX_NESTING: u32 = 64;

type Result<T> = std::result::Result<T, Error>;

pub fn parse(text: &str) -> Result<Module<'_>> {
    let mut lexer = Lexer::new(text);
    let token = lexer.next_token();
    Parser { lexer, token, location: Location::default(), depth: 0 }.module()
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    location: Location,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Result<Module<'a>> {
        let mut module = Module::default();
        while self.token.kind != Kind::End {
            match self.token.text {
                ".address_size" => {
                    self.bump();
                    self.expect("64")?;
                }
                ".wide_warps" => module.has_wide_warps = self.eat(".wide_warps"),
                ".probed" => module.is_probed = self.eat(".probed"),
                ".version" | ".target" | ".file" => self.skip_line(),
                ".visible" | ".extern" | ".weak" | ".common" => _ = self.bump(),
                ".pragma" => self.skip_past(";")?,
                ".section" => self.skip_past("}")?,
                ".entry" | ".func" => module.functions.extend(self.function()?),
                _ => module.variables.extend(self.variables()?),
            }
        }
        Ok(module)
    }

    // .func (.param .b32 result) name(.param .b64 argument) { ... }
    fn function(&mut self) -> Result<Option<Function<'a>>> {
        let is_entry = self.bump().text == ".entry";
        let results = self.parameters()?;
        let name = self.word()?;
        let parameters = self.parameters()?;
        // Tuning directives, such as `.maxntid 256, 1, 1`.
        while matches!(self.token.kind, Kind::Directive | Kind::Number) || self.token.text == "," {
            if self.bump().text == ".pragma" {
                self.skip_past(";")?;
            }
        }
        if self.eat(";") {
            return Ok(None);
        }
        self.location = Location::default();
        Ok(Some(Function { name, is_entry, results, parameters, body: self.block()? }))
    }

    fn parameters(&mut self) -> Result<Vec<Variable<'a>>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        self.list(")", |parser| {
            let head = parser.variable_head()?;
            parser.declarator(head)
        })
    }

    // .reg .b32 %r<4>, %carry;
    fn variables(&mut self) -> Result<Vec<Variable<'a>>> {
        let head = self.variable_head()?;
        self.list(";", |parser| parser.declarator(head))
    }

    /// The space, the type and the vector width.
    fn variable_head(&mut self) -> Result<(Space, Type, u64)> {
        let space = match self.token.text {
            ".reg" => Space::Register,
            ".param" => Space::Parameter,
            ".local" => Space::Local,
            ".shared" => Space::Shared,
            ".global" => Space::Global,
            ".const" => Space::Constant,
            _ => return Err(self.expected("a declaration")),
        };
        self.bump();
        let (mut ty, mut width) = (None, 1);
        while self.token.kind == Kind::Directive {
            match self.bump().text {
                ".align" => _ = self.integer()?,
                ".attribute" => self.skip_past(")")?,
                ".v2" => width = 2,
                ".v4" => width = 4,
                other => ty = ty.or(Type::from_name(&other[1..])),
            }
        }
        Ok((space, ty.ok_or_else(|| self.expected("a type"))?, width))
    }

    // table[2][2] = {{1, 2}, {3, 4}}
    fn declarator(&mut self, (space, ty, width): (Space, Type, u64)) -> Result<Variable<'a>> {
        let name = self.word()?;
        let numbered = self.eat("<");
        if numbered {
            self.integer()?;
            self.expect(">")?;
        }
        let mut elements = Some(width);
        while self.eat("[") {
            let extent = if self.token.text == "]" { None } else { Some(self.integer()? as u64) };
            elements = elements.zip(extent).map(|(so_far, extent)| so_far.saturating_mul(extent));
            self.expect("]")?;
        }
        let mut initial = Vec::new();
        if self.eat("=") {
            flatten(self.operand()?, &mut initial);
            elements = elements.or(Some(initial.len() as u64));
        }
        Ok(Variable { name, space, ty, elements, numbered, initial })
    }

    fn block(&mut self) -> Result<Vec<Statement<'a>>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            match self.token.text {
                "{" => statements.push(Statement::Block(self.nested(Self::block)?)),
                ".loc" => self.location()?,
                ".pragma" => self.skip_past(";")?,
                _ if self.token.kind == Kind::Directive => {
                    statements.extend(self.variables()?.into_iter().map(Statement::Variable));
                }
                _ => statements.push(self.label_or_instruction()?),
            }
        }
        Ok(statements)
    }

    // .loc 1 20 3, function_name $L__info, inlined_at 1 8 5
    fn location(&mut self) -> Result<()> {
        let directive = self.bump();
        let mut number = || self.integer().map(|value| value as u32);
        self.location = Location { file: number()?, line: number()?, column: number()? };
        if self.token.line == directive.line && self.token.text == "," {
            self.skip_line();
        }
        Ok(())
    }

    // @!%p1 ld.global.f32 %f1, [%rd1+4];
    fn label_or_instruction(&mut self) -> Result<Statement<'a>> {
        let line = self.token.line;
        let guard = if self.eat("@") { Some(self.operand()?) } else { None };
        let word = self.word()?;
        if self.eat(":") {
            if self.eat(".branchtargets") {
                return Ok(Statement::BranchTargets(word, self.list(";", Self::operand)?));
            }
            return Ok(Statement::Label(word));
        }
        let mut parts = word.split('.');
        Ok(Statement::Instruction(Instruction {
            guard,
            opcode: parts.next().unwrap_or_default(),
            // `.shared::cta` is `.shared`.
            modifiers: parts.filter_map(|part| part.split("::").next()).collect(),
            operands: self.list(";", Self::operand)?,
            location: self.location,
            line,
        }))
    }

    fn operand(&mut self) -> Result<Operand<'a>> {
        self.nested(|parser| {
            if parser.eat("{") {
                Ok(Operand::List(parser.list("}", Self::operand)?))
            } else if parser.eat("(") {
                Ok(Operand::List(parser.list(")", Self::operand)?))
            } else if parser.eat("[") {
                Ok(Operand::Address(parser.operand_before("]")?))
            } else if parser.eat("!") {
                Ok(Operand::Not(parser.word()?))
            } else if parser.token.kind == Kind::Word {
                parser.named_operand()
            } else {
                match parser.number()? {
                    Operand::Integer(mask) if parser.eat("(") => {
                        Ok(Operand::Masked(mask as u64, parser.operand_before(")")?))
                    }
                    number => Ok(number),
                }
            }
        })
    }

    fn operand_before(&mut self, closer: &str) -> Result<Box<Operand<'a>>> {
        let operand = self.operand()?;
        self.expect(closer)?;
        Ok(Box::new(operand))
    }

    fn named_operand(&mut self) -> Result<Operand<'a>> {
        let mut name = self.word()?;
        // Only global and constant variables can stand here, and their addresses are generic.
        if name == "generic" && self.eat("(") {
            name = self.word()?;
            self.expect(")")?;
        }
        if self.eat("|") {
            Ok(Operand::Pair(name, self.word()?))
        } else if self.eat("+") || self.token.text == "-" {
            Ok(Operand::Offset(name, self.integer()?))
        } else {
            Ok(Operand::Name(name))
        }
    }

    fn number(&mut self) -> Result<Operand<'a>> {
        let negative = self.eat("-");
        let number = Some(self.token).filter(|token| token.kind == Kind::Number);
        let number = number.and_then(|token| literal(token.text));
        let number = number.ok_or_else(|| self.expected("an operand"))?;
        self.bump();
        Ok(match number {
            Operand::Integer(value) if negative => Operand::Integer(value.wrapping_neg()),
            Operand::Single(value) if negative => Operand::Single(-value),
            Operand::Double(value) if negative => Operand::Double(-value),
            number => number,
        })
    }

    fn integer(&mut self) -> Result<i64> {
        match self.number()? {
            Operand::Integer(value) => Ok(value),
            _ => Err(self.expected("an integer before this")),
        }
    }

    fn word(&mut self) -> Result<&'a str> {
        if self.token.kind != Kind::Word {
            return Err(self.expected("a name"));
        }
        Ok(self.bump().text)
    }

    fn list<T>(&mut self, closer: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.expected(&format!("at most {MAX_NESTING} levels of brackets")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn skip_line(&mut self) {
        let line = self.token.line;
        while self.token.line == line && self.token.kind != Kind::End {
            self.bump();
        }
    }

    fn skip_past(&mut self, text: &str) -> Result<()> {
        while self.token.text != text && self.token.kind != Kind::End {
            self.bump();
        }
        self.expect(text)
    }

    fn bump(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next_token())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.token.text == text;
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        let message = match self.token.kind {
            Kind::End => format!("expected {what}, found the end"),
            _ => format!("expected {what}, found `{}`", self.token.text),
        };
        Error { line: self.token.line, message }
    }
}

fn literal(text: &str) -> Option<Operand<'static>> {
    let integer = |digits: &str, radix| {
        let value = u64::from_str_radix(digits.trim_end_matches('U'), radix).ok()?;
        Some(Operand::Integer(value as i64))
    };
    match text.split_at_checked(2).unwrap_or((text, "")) {
        ("0f" | "0F", bits) => {
            Some(Operand::Single(f32::from_bits(u32::from_str_radix(bits, 16).ok()?)))
        }
        ("0d" | "0D", bits) => {
            Some(Operand::Double(f64::from_bits(u64::from_str_radix(bits, 16).ok()?)))
        }
        ("0x" | "0X", digits) => integer(digits, 16),
        ("0b" | "0B", digits) => integer(digits, 2),
        _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(Operand::Double),
        _ if text.starts_with('0') => integer(text, 8),
        _ => integer(text, 10),
    }
}

fn flatten<'a>(operand: Operand<'a>, into: &mut Vec<Operand<'a>>) {
    match operand {
        Operand::List(items) => items.into_iter().for_each(|item| flatten(item, into)),
        item => into.push(item),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "
.version 7.0
.target sm_80
.address_size 64
.global .align 4 .u32 table[2][2] = {{1, 0x10}, {010, -1}};
.visible .entry k(.param .u64 .ptr.global.align 4 p) .maxntid 32, 1, 1 {
  .reg .b32 %r<3>; /* a comment */
  .loc 1 7 2
L: @!%p ld.shared::cta.v2.f32 {%r0, _}, [%rd1+-8];
  { add.f64 %fd, 1.5e-1, 0d4000000000000000; }
}";

    #[test]
    fn reads_literals_modifiers_and_locations() {
        let module = parse(SAMPLE).unwrap();
        assert_eq!(module.variables[0].bytes(), 16);
        assert_eq!(module.variables[0].initial, [1, 16, 8, -1].map(Operand::Integer));
        let Statement::Instruction(load) = &module.functions[0].body[2] else { panic!() };
        assert_eq!(load.guard, Some(Operand::Not("%p")));
        assert_eq!(load.modifiers[..], ["shared", "v2", "f32"]);
        assert_eq!(load.operands[1], Operand::Address(Box::new(Operand::Offset("%rd1", -8))));
        assert_eq!((load.location.line, load.line), (7, 9));
    }

    #[test]
    fn text_cut_off_inside_a_function_is_an_error() {
        let entry = SAMPLE.find(".entry").unwrap();
        for end in entry + 1..SAMPLE.len() {
            assert!(parse(&SAMPLE[..end]).is_err(), "{}", &SAMPLE[..end]);
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let error = parse(&format!(".entry k() {}", "{".repeat(100_000))).unwrap_err();
        assert!(error.message.contains("levels of brackets"));
    }
}
