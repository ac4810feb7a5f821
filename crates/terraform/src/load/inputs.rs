//! The values of root variables that come from outside the module's folder.

use std::rc::Rc;

use poolkeeper_source::{Encoding, SourceFile, Sources, Span, SyntaxError};

use super::role::is_json;
use crate::syntax::{self, Expression, ExpressionKind, Name, Parsed};
use crate::value::Data;
use crate::{Gap, ParseError, Value};

#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    /// An input that could not be read has no name, since it may set any variable.
    pub name: Option<Name>,
    pub given: Given,
}

#[derive(Debug, Clone)]
pub(crate) enum Given {
    Expression(Rc<Expression>),
    /// A value that Terraform gets as text, so that the variable's type decides how it is read.
    Text(Value),
    /// The variable may be set here, to a value that is not applied.
    Unapplied(Span),
}

impl Assignment {
    pub fn text(name: &str, value: Value) -> Assignment {
        Assignment { name: Some(name.into()), given: Given::Text(value) }
    }

    pub fn unapplied(name: Option<&str>, at: Span) -> Assignment {
        Assignment { name: name.map(Name::from), given: Given::Unapplied(at) }
    }

    pub fn span(&self) -> Span {
        match &self.given {
            Given::Expression(expression) => expression.span,
            Given::Text(value) => value.origin,
            Given::Unapplied(span) => *span,
        }
    }
}

/// `TF_VAR_` is weaker than a module's own tfvars files. `--var` and `--var-file` are stronger,
/// and among them the last one added wins.
#[derive(Debug, Default, Clone)]
pub struct Inputs {
    pub(crate) environment: Vec<Assignment>,
    pub(crate) arguments: Vec<Assignment>,
    pub(crate) has_unreadable_values: bool,
    /// What hindered the evaluation of the values themselves.
    pub(crate) gaps: Vec<Gap>,
    pub(crate) secrets: Vec<Span>,
}

impl Inputs {
    /// The value becomes a source named `<TF_VAR_name>`, so that it has an origin.
    pub fn add_environment(&mut self, name: &str, value: &str, sources: &mut Sources) {
        self.environment.push(text(format!("<TF_VAR_{name}>"), name, value, sources));
    }

    /// The value becomes a source named `<--var name>`.
    pub fn add_var(&mut self, name: &str, value: &str, sources: &mut Sources) {
        self.arguments.push(text(format!("<--var {name}>"), name, value, sources));
    }

    pub fn add_var_file(&mut self, file: &SourceFile) -> Result<(), ParseError> {
        let parsed = VarFile::parse(file).inspect_err(|_| self.add_unreadable_file())?;
        self.add_values(&parsed);
        Ok(())
    }

    pub fn add_values(&mut self, file: &VarFile) {
        self.arguments.extend_from_slice(&file.0);
    }

    /// Records a file of values that could not be read. It might set any variable, so all become
    /// unknown.
    pub fn add_unreadable_file(&mut self) {
        self.has_unreadable_values = true;
    }

    /// Says that a file which is not applied may set a variable, or any if there is no name. Such a
    /// variable is unknown, and [`crate::Root::unapplied`] lists it once it is used.
    pub fn add_unapplied(&mut self, name: Option<&str>, at: Span) {
        self.arguments.push(Assignment::unapplied(name, at));
    }

    /// Adds inputs that win over those of the same kind here.
    pub fn extend(&mut self, stronger: &Inputs) {
        self.environment.extend_from_slice(&stronger.environment);
        self.arguments.extend_from_slice(&stronger.arguments);
        self.has_unreadable_values |= stronger.has_unreadable_values;
        self.gaps.extend_from_slice(&stronger.gaps);
        self.secrets.extend_from_slice(&stronger.secrets);
    }

    /// Inputs that set the same variables, with none of the values applied.
    pub fn to_unapplied(&self) -> Inputs {
        let unapplied = |all: &[Assignment]| {
            all.iter().map(|set| Assignment::unapplied(set.name.as_deref(), set.span())).collect()
        };
        Inputs {
            environment: unapplied(&self.environment),
            arguments: unapplied(&self.arguments),
            ..Inputs::default()
        }
    }

    /// Takes what Terragrunt would fail to evaluate for merely unknown.
    pub(crate) fn forget_refusals(&mut self) {
        for set in self.environment.iter_mut().chain(&mut self.arguments) {
            if let Given::Text(value) = &mut set.given {
                value.is_refused = false;
            }
        }
    }

    /// The variables that are set by name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.environment.iter().chain(&self.arguments).filter_map(|set| set.name.as_deref())
    }
}

fn text(source: String, name: &str, value: &str, sources: &mut Sources) -> Assignment {
    let file = sources.add(source, value.to_owned(), Encoding::Utf8);
    Assignment::text(name, Value::new(Data::string(value), sources[file].span(0..value.len())))
}

/// A parsed file of values, which any number of root modules may share.
#[derive(Debug, Default, Clone)]
pub struct VarFile(pub(crate) Vec<Assignment>);

impl VarFile {
    pub fn parse(file: &SourceFile) -> Result<VarFile, ParseError> {
        VarFile::parse_as(file, is_json(&file.path))
    }

    pub(crate) fn parse_as(file: &SourceFile, is_json: bool) -> Parsed<VarFile> {
        let body = if is_json { syntax::json::variables(file) } else { syntax::parse(file) }?.body;
        if let Some(block) = body.blocks.first() {
            let message = "a variable file can contain only `name = value`, not blocks".to_owned();
            return Err(ParseError::Invalid(SyntaxError::new(block.header, message)));
        }
        let assignments = body.attributes.into_iter().map(|attribute| Assignment {
            name: Some(attribute.name),
            given: Given::Expression(attribute.expression.into()),
        });
        Ok(VarFile(assignments.collect()))
    }

    /// The variables that the file sets, each with the place of its value.
    pub fn variables(&self) -> impl Iterator<Item = (&str, Span)> {
        self.0.iter().filter_map(|set| Some((set.name.as_deref()?, set.span())))
    }

    /// Makes the strings that stand for a value to come unknown, at any depth.
    pub fn forget(&mut self, is_placeholder: fn(&str) -> bool) {
        for set in &mut self.0 {
            if let Given::Expression(expression) = &mut set.given {
                forget(Rc::make_mut(expression), is_placeholder);
            }
        }
    }
}

fn forget(expression: &mut Expression, is_placeholder: fn(&str) -> bool) {
    match &mut expression.kind {
        // A name that nothing binds is unknown.
        ExpressionKind::Literal(Data::String(text)) if is_placeholder(text) => {
            expression.kind = ExpressionKind::Variable("placeholder".into());
        }
        ExpressionKind::Tuple(items) => {
            items.iter_mut().for_each(|item| forget(item, is_placeholder))
        }
        ExpressionKind::Object(entries) => {
            entries.iter_mut().for_each(|(_, entry)| forget(entry, is_placeholder))
        }
        _ => {}
    }
}
