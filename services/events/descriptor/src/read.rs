//! Reads a descriptor, and checks all that can be checked without its modules.

use samovar_events_protocol::{Cipher, Role};
use serde_json::Value;

use super::fields::{Fields, Read, secret};
use super::{Connection, Descriptor, Kind, Module, Node, Periodic, Port};

// Each list ends with what the original has and we do without, or keep in the state file.
const TOP: &str =
    "nodes modules connections periodic-events  manager connections_current_id events_current_id";
const NODE: &str = "type name host reactive_port deploy_port vendor_id vendor_key node_key  module_id aesm_host aesm_port";
const MODULE: &str = "type name node priority folder binary features heap_size keep_state files cflags  port vendor_key \
    ra_settings ldflags deploy_name deployed attested nonce old_node id key data sgxs signature uuid symtab";
const CONNECTION: &str = "name direct from_module from_output from_request to_module to_input to_handler \
    encryption  id key nonce established";
const PERIODIC: &str = "name module entry frequency  id established";

const HEAP_SIZE: u64 = 32 << 20;

/// That of Sancus's examples.
const VENDOR: u16 = 0x1234;

impl Descriptor {
    /// Reads and checks a descriptor that [`parse`](crate::parse) has parsed.
    pub fn from_value(value: &Value) -> Read<Self> {
        let top = Fields::top(value)?;
        let (nodes, modules, connections, periodic) = Default::default();
        let mut all =
            Self { nodes, modules, connections, periodic, doubts: top.strangers(TOP).collect() };
        for fields in top.need("nodes", Fields::list)? {
            all.add_node(&fields)?;
        }
        for fields in top.need("modules", Fields::list)? {
            all.add_module(&fields)?;
        }
        for fields in top.list("connections")?.unwrap_or_default() {
            all.add_connection(&fields)?;
        }
        for fields in top.list("periodic-events")?.unwrap_or_default() {
            all.add_periodic(&fields)?;
        }
        all.modules.sort_by_key(|module| module.priority);
        Ok(all)
    }

    fn add_node(&mut self, fields: &Fields) -> Read<()> {
        self.doubts.extend(fields.strangers(NODE));
        let reactive_port = fields.need("reactive_port", Fields::number)?;
        let key = |field| {
            let key = fields.text(field)?.map(|it| secret(&it));
            key.transpose().map_err(|cause| fields.fault(field, cause))
        };
        let node = Node {
            name: fresh(fields, None, self.nodes.iter().map(|it| &it.name))?,
            kind: kind(fields)?,
            host: fields.need("host", Fields::text)?,
            reactive_port,
            deploy_port: fields.number("deploy_port")?.unwrap_or(reactive_port),
            vendor_id: fields.number("vendor_id")?.unwrap_or(VENDOR),
            vendor_key: key("vendor_key")?,
            node_key: key("node_key")?,
        };
        let is_there = |it: &&Node| {
            node.deploy_port != 0 && (&it.host, it.deploy_port) == (&node.host, node.deploy_port)
        };
        if let Some(other) = self.nodes.iter().find(is_there) {
            return Err(fields.fault(
                "reactive_port",
                format!("{:?} has this address; choose another", other.name),
            ));
        }
        self.nodes.push(node);
        Ok(())
    }

    fn add_module(&mut self, fields: &Fields) -> Read<()> {
        self.doubts.extend(fields.strangers(MODULE));
        let name = fresh(fields, None, self.modules.iter().map(|it| &it.name))?;
        let node = self
            .node(&fields.need("node", Fields::text)?)
            .map_err(|it| fields.fault("node", it))?;
        // One image runs on both.
        let target = |kind| if kind == Kind::Sim { Kind::Sgx } else { kind };
        if target(kind(fields)?) != target(node.kind) {
            return Err(fields.fault(
                "type",
                format!("its node is of the type {}; make them agree", node.kind.name()),
            ));
        }
        self.modules.push(Module {
            node: node.name.clone(),
            folder: fields.text("folder")?.unwrap_or(name.clone()),
            binary: fields.path("binary")?,
            features: fields.texts("features")?,
            heap_size: fields.number("heap_size")?.unwrap_or(HEAP_SIZE),
            files: fields.texts("files")?,
            cflags: fields.texts("cflags")?,
            keeps_state: fields.flag("keep_state")?,
            priority: fields.number("priority")?.unwrap_or(u64::MAX),
            name,
        });
        Ok(())
    }

    fn add_connection(&mut self, fields: &Fields) -> Read<()> {
        fields.strangers(CONNECTION).next().map_or(Ok(()), Err)?;
        let default = format!("conn{}", self.connections.len());
        let name = fresh(fields, Some(default), self.connections.iter().map(|it| &it.name))?;
        let to = self.port(
            fields,
            "to_module",
            &[("to_input", Role::Input), ("to_handler", Role::Handler)],
        )?;
        let senders = [("from_output", Role::Output), ("from_request", Role::Request)];
        let from = (!fields.flag("direct")?)
            .then(|| self.port(fields, "from_module", &senders))
            .transpose()?;
        let stray = ["from_module", senders[0].0, senders[1].0]
            .into_iter()
            .find(|it| fields.text(it) != Ok(None));
        let is_again =
            |it: &Connection| it.from == from && (it.to == to || to.role == Role::Handler);
        let fault = match &from {
            None => stray
                .map(|it| (it, "a direct connection is the deployer's; remove this, or `direct`")),
            Some(from) if from.module == to.module => {
                Some(("to_module", "a module cannot connect to itself; name another"))
            }
            Some(from) if from.role == Role::Output && to.role != Role::Input => {
                Some(("to_handler", "an output goes to an input; use to_input"))
            }
            Some(from) if from.role == Role::Request && to.role != Role::Handler => {
                Some(("to_input", "a request goes to a handler; use to_handler"))
            }
            Some(_) if self.connections.iter().any(is_again) => {
                Some(("from_module", "an earlier connection already serves this; remove one"))
            }
            Some(_) => None,
        };
        fault.map_or(Ok(()), |(field, cause)| Err(fields.fault(field, cause)))?;
        let cipher =
            fields.choice("encryption", &[("aes", Cipher::Aes), ("spongent", Cipher::Spongent)])?;
        self.connections.push(Connection { name, from, to, cipher });
        Ok(())
    }

    fn add_periodic(&mut self, fields: &Fields) -> Read<()> {
        self.doubts.extend(fields.strangers(PERIODIC));
        let default = format!("event{}", self.periodic.len());
        let name = fresh(fields, Some(default), self.periodic.iter().map(|it| &it.name))?;
        let entry = self.port(fields, "module", &[("entry", Role::Entry)])?;
        let milliseconds = Some(fields.need("frequency", Fields::number)?).filter(|it| *it > 0);
        let milliseconds = milliseconds
            .ok_or_else(|| fields.fault("frequency", "give a period of 1 ms or more"))?;
        self.periodic.push(Periodic { name, entry, milliseconds });
        Ok(())
    }

    /// The module in the field `module`, and its endpoint in just one of `choices`.
    fn port(&self, fields: &Fields, module: &str, choices: &[(&str, Role)]) -> Read<Port> {
        let name = fields.need(module, Fields::text)?;
        self.module(&name).map_err(|it| fields.fault(module, it))?;
        let given: Vec<_> = choices.iter().filter(|it| fields.text(it.0) != Ok(None)).collect();
        if let [first, second] = given[..] {
            return Err(fields.fault(second.0, format!("it has {} too; keep one", first.0)));
        }
        let (field, role) = *given.first().copied().unwrap_or(&choices[0]);
        Ok(Port { module: name, role, name: fields.need(field, Fields::text)? })
    }
}

fn kind(fields: &Fields) -> Read<Kind> {
    fields.choice("type", &Kind::ALL.map(|kind| (kind.name(), kind)))
}

/// The object's name, which is none of those `taken`.
fn fresh<'a>(
    fields: &Fields,
    default: Option<String>,
    mut taken: impl Iterator<Item = &'a String>,
) -> Read<String> {
    let name = fields.need("name", |fields, field| Ok(fields.text(field)?.or(default.clone())))?;
    match taken.any(|it| *it == name) {
        true => Err(fields.fault("name", format!("{name:?} is taken; choose another"))),
        false => Ok(name),
    }
}
