//! C's `printf`, on the packed arguments that PTX gives to `vprintf`.

/// Widths and precisions beyond this are cut down to it.
const MAX_WIDTH: usize = 4096;

/// `string_at` reads the text that an address points to.
pub fn format(format: &str, arguments: &[u8], mut string_at: impl FnMut(u64) -> String) -> String {
    let mut arguments = Arguments { bytes: arguments, offset: 0 };
    let (mut text, mut rest) = (String::new(), format);
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        rest = after;
        let mut specifier = Specifier::parse(&mut rest, &mut arguments);
        let Some(conversion) = rest.chars().next() else { break };
        rest = &rest[conversion.len_utf8()..];
        let (prefix, body) = match conversion {
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'p' => {
                specifier.integer(conversion, &mut arguments)
            }
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
                specifier.float(conversion.to_ascii_lowercase(), f64::from_bits(arguments.next(8)))
            }
            'c' => ("", char::from(arguments.next(4) as u8).to_string()),
            's' => {
                let string = string_at(arguments.next(8));
                ("", string.chars().take(specifier.precision.unwrap_or(usize::MAX)).collect())
            }
            '%' => ("", "%".into()),
            other => ("%", other.to_string()),
        };
        let field = specifier.pad(prefix, &body);
        let is_upper = "XFEGA".contains(conversion);
        text.push_str(&if is_upper { field.to_ascii_uppercase() } else { field });
    }
    text + rest
}

struct Arguments<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl Arguments<'_> {
    fn next(&mut self, size: usize) -> u64 {
        let start = self.offset.next_multiple_of(size);
        self.offset = start + size;
        let mut word = [0; 8];
        if let Some(bytes) = self.bytes.get(start..self.offset) {
            word[..size].copy_from_slice(bytes);
        }
        u64::from_le_bytes(word)
    }
}

struct Specifier<'a> {
    flags: &'a str,
    left: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    bits: u32,
}

impl<'a> Specifier<'a> {
    fn parse(rest: &mut &'a str, arguments: &mut Arguments) -> Specifier<'a> {
        fn take<'a>(rest: &mut &'a str, characters: &str) -> &'a str {
            let len = rest.find(|c| !characters.contains(c)).unwrap_or(rest.len());
            let taken;
            (taken, *rest) = rest.split_at(len);
            taken
        }
        let mut number = |rest: &mut &str| match take(rest, "*") {
            "" => take(rest, "0123456789").parse().unwrap_or(0),
            _ => arguments.next(4) as i32,
        };
        let flags = take(rest, "-+ #0");
        let width = number(rest);
        let precision = (!take(rest, ".").is_empty()).then(|| number(rest));
        Specifier {
            flags,
            left: flags.contains('-') || width < 0,
            zeros: flags.contains('0'),
            width: (width.unsigned_abs() as usize).min(MAX_WIDTH),
            precision: precision.and_then(|digits| digits.min(MAX_WIDTH as i32).try_into().ok()),
            bits: match take(rest, "hlLzjt") {
                "" => 32,
                "h" => 16,
                "hh" => 8,
                _ => 64,
            },
        }
    }

    fn sign(&self, negative: bool) -> &'static str {
        match () {
            _ if negative => "-",
            _ if self.flags.contains('+') => "+",
            _ if self.flags.contains(' ') => " ",
            _ => "",
        }
    }

    fn integer(&mut self, conversion: char, arguments: &mut Arguments) -> (&'static str, String) {
        let unused = if conversion == 'p' { 0 } else { 64 - self.bits };
        let top = arguments.next(if unused == 0 { 8 } else { 4 }) << unused;
        let (value, signed) = (top >> unused, top as i64 >> unused);
        let marked = |prefix| if self.flags.contains('#') && value != 0 { prefix } else { "" };
        let (prefix, digits) = match conversion {
            'd' | 'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            'o' => (marked("0"), format!("{value:o}")),
            'x' | 'X' => (marked("0x"), format!("{value:x}")),
            'p' => ("0x", format!("{value:x}")),
            _ => ("", value.to_string()),
        };
        self.zeros &= self.precision.is_none();
        let least = self.precision.unwrap_or(1);
        (prefix, format!("{:0>least$}", digits.trim_start_matches('0')))
    }

    fn float(&mut self, conversion: char, value: f64) -> (&'static str, String) {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6));
        self.zeros &= value.is_finite();
        let body = match conversion {
            _ if value.is_nan() => "nan".into(),
            _ if value.is_infinite() => "inf".into(),
            'f' => format!("{size:.precision$}"),
            'e' => with_exponent(scientific(size, precision)),
            'g' => general(size, precision.max(1), self.flags.contains('#')),
            _ => hexadecimal(size),
        };
        (self.sign(value.is_sign_negative() && !value.is_nan()), body)
    }

    fn pad(&self, prefix: &str, body: &str) -> String {
        let gap = self.width.saturating_sub(prefix.len() + body.chars().count());
        match (self.left, self.zeros) {
            (true, _) => format!("{prefix}{body}{}", " ".repeat(gap)),
            (false, true) => format!("{prefix}{}{body}", "0".repeat(gap)),
            (false, false) => format!("{}{prefix}{body}", " ".repeat(gap)),
        }
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, ""));
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn with_exponent((digits, exponent): (String, i32)) -> String {
    format!("{digits}e{exponent:+03}")
}

fn general(size: f64, significant: usize, keep_zeros: bool) -> String {
    let trim = |digits: String| match keep_zeros || !digits.contains('.') {
        true => digits,
        false => digits.trim_end_matches('0').trim_end_matches('.').into(),
    };
    let (digits, exponent) = scientific(size, significant - 1);
    if (-4..significant as i32).contains(&exponent) {
        trim(format!("{size:.*}", (significant as i32 - 1 - exponent) as usize))
    } else {
        with_exponent((trim(digits), exponent))
    }
}

fn hexadecimal(size: f64) -> String {
    let (biased, fraction) = ((size.to_bits() >> 52) as i32, size.to_bits() % (1 << 52));
    let exponent = if size == 0.0 { 0 } else { biased.max(1) - 1023 };
    let digits = format!("{}.{fraction:013x}", biased.min(1));
    format!("0x{}p{exponent:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::format;

    #[test]
    fn integers_and_strings_are_as_in_c() {
        let words: [i32; 10] = [-42, 255, 7, 65, 4, 9, 1, 0, -1, -1];
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let text = format("%05d|%#X|%-+4.2d|%c|%*u|%.2s|%lld%%", &bytes, |_| "abc".into());
        assert_eq!(text, "-0042|0XFF|+07 |A|   9|ab|-1%");
    }

    #[test]
    fn floats_are_as_in_c() {
        let values = [1.5, -12345.678, 1e-5, 100000.0, 1e6, f64::INFINITY, 0.75];
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let text = format("%f %10.2E %g %g %g %5f %a", &bytes, |_| String::new());
        assert_eq!(text, "1.500000  -1.23E+04 1e-05 100000 1e+06   inf 0x1.8p-1");
    }
}
