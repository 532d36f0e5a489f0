//! A descriptor in Graphviz's language.

use samovar_events_protocol::Cipher;

use super::Descriptor;

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

impl Descriptor {
    /// Each node is a box around its modules. SPONGENT's connections are dashed.
    pub fn graph(&self) -> String {
        let id = |name: &str| {
            format!("m{}", self.modules.iter().take_while(|it| it.name != name).count())
        };
        let mut lines = vec!["digraph application {".to_owned(), "  rankdir=LR".into()];
        for (number, node) in self.nodes.iter().enumerate() {
            let label = quoted(&format!("{} ({})", node.name, node.kind.name()));
            lines.push(format!("  subgraph cluster_{number} {{\n    label={label}"));
            let modules = self.modules.iter().filter(|it| it.node == node.name);
            lines.extend(
                modules.map(|it| {
                    format!("    {} [shape=box label={}]", id(&it.name), quoted(&it.name))
                }),
            );
            lines.push("  }".into());
        }
        for connection in &self.connections {
            let (from, label) = match &connection.from {
                Some(from) => (id(&from.module), format!("{} → {}", from.name, connection.to.name)),
                None => ("deployer".into(), connection.to.name.clone()),
            };
            let style = if connection.cipher == Cipher::Spongent { " style=dashed" } else { "" };
            lines.push(format!(
                "  {from} -> {} [label={}{style}]",
                id(&connection.to.module),
                quoted(&label)
            ));
        }
        for event in &self.periodic {
            let label = quoted(&format!("{} every {} ms", event.entry.name, event.milliseconds));
            lines.push(format!(
                "  {0} -> {0} [label={label} style=dotted]",
                id(&event.entry.module)
            ));
        }
        lines.join("\n") + "\n}"
    }
}
