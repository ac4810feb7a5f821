//! A plan's `configuration`: what each resource writes, and which others it refers to.

use std::collections::{HashMap, HashSet};

use poolkeeper_source::Node;

use crate::objects::Fields;

pub(super) struct Configuration<'a> {
    pub root: Option<&'a Node>,
    /// The resources of the graph, by address.
    pub ids: HashMap<&'a str, usize>,
    /// The instances of each repeated block, by its address without an index.
    pub instances: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Configuration<'a> {
    /// The arguments and static blocks of a resource. `dynamic` blocks are left out of a plan.
    pub fn expressions_of(&self, change: &Node) -> Option<&'a Node> {
        let module = self.module(&calls(change.text("module_address")))?;
        let is_match = |resource: &&Node| {
            ["mode", "type", "name"].iter().all(|key| resource.text(key) == change.text(key))
        };
        module.list("resources").iter().find(is_match)?.get("expressions")
    }

    /// The resources that an expression of `change` refers to, and every reference on the way to
    /// them. A plan does not show locals.
    pub fn links(&self, expression: &Node, change: &Node) -> (Vec<usize>, Vec<String>) {
        let address = change.text("address");
        let own = format!("{}.{}[", change.text("type"), change.text("name"));
        let index = address.rfind(&own).map_or("", |at| &address[at + own.len() - 1..]);
        let mut pending = vec![(expression, calls(change.text("module_address")))];
        let (mut links, mut references, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        while let Some((expression, module)) = pending.pop() {
            if !seen.insert(expression.span) {
                continue;
            }
            let prefix: String = module.iter().map(|call| format!("module.{call}.")).collect();
            for reference in expression.list("references").iter().filter_map(Node::as_str) {
                let id = |index| self.ids.get(format!("{prefix}{reference}{index}").as_str());
                links.extend(id("").or_else(|| id(index)));
                // A splat shows as the block alone, and an index adds a reference beside it.
                if expression.list("references").len() == 1 && index.is_empty() {
                    links.extend(
                        self.instances
                            .get(format!("{prefix}{reference}").as_str())
                            .into_iter()
                            .flatten(),
                    );
                }
                references.push(reference.to_owned());
                pending.extend(self.behind(reference, &module));
            }
        }
        links.sort_unstable();
        links.dedup();
        (links, references)
    }

    /// The expression behind a variable or a module's output, and the module that it is in.
    fn behind(&self, reference: &'a str, module: &[&'a str]) -> Option<(&'a Node, Vec<&'a str>)> {
        match steps(reference)[..] {
            ["var", name] => {
                let (call, outer) = module.split_last()?;
                Some((self.call(outer, call)?.get("expressions")?.get(name)?, outer.to_vec()))
            }
            ["module", call, output] => {
                let inner = [module, &[call]].concat();
                Some((self.module(&inner)?.get("outputs")?.get(output)?.get("expression")?, inner))
            }
            _ => None,
        }
    }

    fn call(&self, caller: &[&str], name: &str) -> Option<&'a Node> {
        self.module(caller)?.get("module_calls")?.get(name.split('[').next()?)
    }

    fn module(&self, calls: &[&str]) -> Option<&'a Node> {
        calls.iter().try_fold(self.root?, |module, name| {
            module.get("module_calls")?.get(name.split('[').next()?)?.get("module")
        })
    }
}

/// Splits `module.a["x"].module.b` into `a["x"]` and `b`.
fn calls(address: &str) -> Vec<&str> {
    steps(address).into_iter().skip(1).step_by(2).collect()
}

/// Splits an address at the dots outside quotes.
fn steps(address: &str) -> Vec<&str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_separator = |c: char| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        c == '.' && !is_quoted
    };
    address.split(is_separator).collect()
}
