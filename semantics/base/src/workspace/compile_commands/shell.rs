//! The commands on one line of a shell. Nothing is expanded or run.

/// Stands for the output of `$(…)`, which may be a macro's value or flags that we cannot see.
const UNKNOWN_OUTPUT: char = '1';

/// Cuts a line at `;`, `&&`, pipes and parentheses. Redirected input becomes an operand, and
/// redirected output an `-o`.
pub(super) fn simple_commands(line: &str) -> Vec<String> {
    let (mut commands, mut command) = (Vec::new(), String::new());
    let mut quote = None;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            (_, Some(open)) if character == open => {
                quote = None;
                command.push(character);
            }
            (_, Some('\'')) => command.push(character),
            ('\\', _) => command.extend([Some('\\'), characters.next()].into_iter().flatten()),
            ('`', _) => {
                characters.find(|&it| it == '`');
                // Automake writes a source's folder so, and it is mostly empty.
                if !command.ends_with(' ') {
                    command.push(UNKNOWN_OUTPUT);
                }
            }
            ('$', _) if characters.peek() == Some(&'(') => {
                let mut depth = 0;
                characters.find(|&it| {
                    depth += i32::from(it == '(') - i32::from(it == ')');
                    depth == 0
                });
                command.push(UNKNOWN_OUTPUT);
            }
            (_, Some(_)) => command.push(character),
            ('\'' | '"', None) => {
                quote = Some(character);
                command.push(character);
            }
            ('<', None) => command.push(' '),
            ('>', None) => {
                characters.next_if(|it| ">&".contains(*it));
                command.push_str(" -o ");
            }
            (';' | '&' | '|' | '(' | ')', None) => commands.push(std::mem::take(&mut command)),
            _ => command.push(character),
        }
    }
    commands.push(command);
    commands
}
