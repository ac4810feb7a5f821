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

/// An expression on the way from a value to what it is made of.
struct Step<'a> {
    expression: &'a Node,
    module: Vec<&'a str>,
    /// The index of the instance that the expression is for. It is `None` behind a `for_each`,
    /// whose references are those of all its elements and so are not linked.
    index: Option<&'a str>,
    /// The resource or the call that `each` belongs to.
    repeated: Option<&'a Node>,
}

impl<'a> Configuration<'a> {
    /// The arguments and static blocks of a resource. `dynamic` blocks are left out of a plan.
    pub fn expressions_of(&self, change: &Node) -> Option<&'a Node> {
        self.block_of(change)?.get("expressions")
    }

    pub fn block_of(&self, change: &Node) -> Option<&'a Node> {
        let module = self.module(&calls(change.text("module_address")))?;
        let is_match = |resource: &&Node| {
            ["mode", "type", "name"].iter().all(|key| resource.text(key) == change.text(key))
        };
        module.list("resources").iter().find(is_match)
    }

    /// The resources that an expression of `change` refers to, and every reference on the way to
    /// them. A plan does not show locals.
    pub fn links(&self, expression: &Node, change: &Node) -> (Vec<usize>, Vec<String>) {
        let address = change.text("address");
        let own = format!("{}.{}[", change.text("type"), change.text("name"));
        let index = address.rfind(&own).map_or("", |at| &address[at + own.len() - 1..]);
        let first = Step {
            expression,
            module: calls(change.text("module_address")),
            index: Some(index),
            repeated: self.block_of(change),
        };
        let (mut links, mut references, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut pending = vec![first];
        while let Some(Step { expression, module, index, repeated }) = pending.pop() {
            if !seen.insert((expression.span, index.is_some())) {
                continue;
            }
            let prefix: String = module.iter().map(|call| format!("module.{call}.")).collect();
            let all = Vec::from_iter(expression.list("references").iter().filter_map(Node::as_str));
            for &reference in &all {
                references.push(reference.to_owned());
                if let Some(index) = index {
                    links.extend(self.instances_meant(reference, &all, &prefix, index));
                }
                let elements = repeated.and_then(|block| block.get("for_each_expression"));
                if let Some(expression) = elements.filter(|_| reference.starts_with("each.value")) {
                    pending.push(Step {
                        expression,
                        module: module.clone(),
                        index: None,
                        repeated: None,
                    });
                } else if let Some((expression, outer)) = self.behind(reference, &module) {
                    // A variable's value is an argument of the call, which may be repeated.
                    let call = module.last().filter(|_| reference.starts_with("var."));
                    let of_call = call.and_then(|call| Some(&call[call.find('[')?..]));
                    let repeated = call.and_then(|call| self.call(&outer, call));
                    let index = index.map(|_| of_call.unwrap_or(""));
                    pending.push(Step { expression, module: outer, index, repeated });
                }
            }
        }
        links.sort_unstable();
        links.dedup();
        (links, references)
    }

    /// A splat shows as the block alone, and an index adds a reference to `all` of the expression.
    /// `index` is that of the instance which the expression is evaluated for.
    fn instances_meant(
        &self,
        reference: &str,
        all: &[&str],
        prefix: &str,
        index: &str,
    ) -> &[usize] {
        let id = |index| self.ids.get(format!("{prefix}{reference}{index}").as_str());
        let has = |starts: &[&str]| {
            all.iter().any(|own| starts.iter().any(|start| own.starts_with(start)))
        };
        let Some(instances) = self.instances.get(format!("{prefix}{reference}").as_str()) else {
            return id("").map_or(&[], std::slice::from_ref);
        };
        match id(index).filter(|_| has(&["count.", "each."])) {
            _ if has(&[&format!("{reference}[")]) => &[],
            Some(id) => std::slice::from_ref(id),
            None if instances.len() > 1 && has(&["count.", "each.", "local.", "var."]) => &[],
            None => instances,
        }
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
