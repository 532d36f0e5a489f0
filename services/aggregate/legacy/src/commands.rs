//! The lines, read and answered as the Java original does.

use crate::tree::Tree;

pub const BYE: &str = "BYE";

/// The one tree that all clients share.
pub struct Session {
    tree: Option<Tree>,
    random: fastrand::Rng,
}

impl Session {
    /// A session with no tree yet, whose noise comes from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { tree: None, random: fastrand::Rng::with_seed(seed) }
    }

    /// The reply to a command. An empty line gets none.
    pub fn reply(&mut self, line: &str) -> Option<String> {
        let line = Some(trimmed(line)).filter(|line| !line.is_empty())?;
        let fields: Vec<_> = line.trim_end_matches('|').split('|').map(trimmed).collect();
        let reply = self.run(&fields[0].to_uppercase(), &fields[1..]);
        Some(reply.unwrap_or_else(|text| format!("ERROR|{text}")))
    }

    fn run(&mut self, command: &str, fields: &[&str]) -> Result<String, String> {
        let invalid = |text: &str| {
            format!("Invalid numeric parameter in {command}: For input string: \"{text}\"")
        };
        match (command, fields) {
            ("INIT", [size, sigma, ..]) => {
                let size: i32 = size.parse().map_err(|_| invalid(size))?;
                let sigma = double(sigma).ok_or_else(|| invalid(sigma))?;
                let size = u32::try_from(size).ok().filter(|size| *size > 0);
                let size = size.ok_or("Tree size must be positive")?;
                if sigma < 0.0 {
                    return Err("Sigma must be non-negative".into());
                }
                self.tree = Some(Tree::new(size, sigma, self.random.fork()));
                Ok("OK".into())
            }
            ("INIT", _) => Err("INIT requires size and sigma".into()),
            ("ADD", [value, ..]) => {
                let value = double(value).ok_or_else(|| invalid(value))?;
                Ok(sum(self
                    .tree()?
                    .add(value)
                    .ok_or("Binary aggregation tree capacity exceeded")?))
            }
            ("ADD", _) => Err("ADD requires a value".into()),
            ("GET", _) => Ok(sum(self.tree()?.sum())),
            ("RESET", _) => {
                self.tree = None;
                Ok("OK".into())
            }
            ("QUIT", _) => Ok(BYE.into()),
            _ => Err(format!("Unknown command: {command}")),
        }
    }

    fn tree(&mut self) -> Result<&mut Tree, &'static str> {
        self.tree.as_mut().ok_or("Binary aggregation tree not initialised")
    }
}

/// As `String.trim`.
fn trimmed(text: &str) -> &str {
    text.trim_matches(|it| it <= ' ')
}

/// As `Double.parseDouble`, but for hexadecimal.
fn double(text: &str) -> Option<f64> {
    if matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity") {
        return text.parse().ok();
    }
    let digits = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    digits.parse().ok().filter(|_| digits.contains(|it: char| it.is_ascii_digit()))
}

fn sum(sum: f64) -> String {
    format!("SUM|{sum:.12}").replace("inf", "Infinity")
}
