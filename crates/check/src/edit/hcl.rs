//! Edits of HCL, in the layout that `terraform fmt` keeps.

use poolkeeper_model::{BlockPath, NewValue};
use poolkeeper_source::{SourceFile, Span};
use poolkeeper_terraform::{Argument, Outline, Section};

use super::context::Context;
use super::references;
use super::text::{Edit, indent_at, indented, line_end, line_start, starts_line};

/// Moves the block with this header.
pub(super) fn move_block(
    header: Span,
    to: &BlockPath,
    file: &SourceFile,
    outline: &Outline,
) -> Option<Vec<Edit>> {
    let around = enclosing_blocks(&outline.blocks, header)?;
    let (removal, text) =
        cut_block(around.last()?.blocks.iter().find(|block| block.header == header)?, file)?;
    Some(vec![removal, Target::of(to, outline)?.insert(&text, file)])
}

/// Adds an argument to a top-level block, or an entry to an object in a module's call or a local.
pub(super) fn add(
    to: Span,
    name: &str,
    expression: &str,
    file: &SourceFile,
    outline: &Outline,
) -> Option<Edit> {
    let holds = |block: &&Section| block.whole.start <= to.start && to.end <= block.whole.end;
    let (resource, line) = (outline.blocks.iter().find(holds)?, format!("{name} = {expression}\n"));
    if resource.header == to {
        let is_new = resource.arguments.iter().all(|argument| argument.name != name);
        return is_new
            .then(|| Target { resource, block: resource, missing: &[] }.insert(&line, file));
    }
    let text = &file.text[to.start..to.end];
    let inside = text.strip_prefix('{')?.strip_suffix('}')?;
    let is_spread = inside.trim().is_empty() || starts_line(&file.text, to.end - 1);
    if !["locals", "module"].contains(&resource.name.as_str())
        || !is_spread
        || inside.contains(name)
        || inside.trim_start().starts_with("for ")
    {
        return None;
    }
    if let Some(edit) = beside_last_entry(to, name, expression, file) {
        return Some(edit);
    }
    let object = Section {
        name: String::new(),
        labels: Vec::new(),
        header: to,
        whole: to,
        braces: to,
        arguments: Vec::new(),
        blocks: Vec::new(),
        references: Default::default(),
    };
    Some(Target { resource, block: &object, missing: &[] }.insert(&line, file))
}

/// Adds an entry in the layout of an object's last line, if that is a whole entry and no `=` has to
/// be realigned.
fn beside_last_entry(
    object: Span,
    name: &str,
    expression: &str,
    file: &SourceFile,
) -> Option<Edit> {
    let at = line_start(&file.text, object.end - 1);
    let mut lines = file.text.get(object.start..at)?.lines().rev();
    let last = lines.next()?;
    let (head, _) = last.split_once("= ")?;
    let key = head.trim_start();
    if !key.trim_end().chars().all(|c| c.is_alphanumeric() || "_-\"".contains(c)) {
        return None;
    }
    let is_aligned =
        lines.next().and_then(|line| line.find("= ")).is_none_or(|column| column == head.len());
    let (indent, width) =
        (&head[..head.len() - key.len()], if is_aligned { key.len().saturating_sub(1) } else { 0 });
    (!is_aligned || name.len() <= width)
        .then(|| Edit::insertion(file, at, &format!("{indent}{name:width$} = {expression}\n")))
}

/// The blocks around an argument or a block's header, the outermost first.
fn enclosing_blocks(blocks: &[Section], place: Span) -> Option<Vec<&Section>> {
    let is_inside =
        |block: &&Section| block.braces.start < place.start && place.end < block.braces.end;
    let block = blocks.iter().find(is_inside)?;
    let is_direct = block.arguments.iter().any(|argument| argument.span == place)
        || block.blocks.iter().any(|inner| inner.header == place);
    Some(
        [vec![block], if is_direct { Vec::new() } else { enclosing_blocks(&block.blocks, place)? }]
            .concat(),
    )
}

fn argument_at(outline: &Outline, span: Span) -> Option<&Argument> {
    enclosing_blocks(&outline.blocks, span)?
        .last()?
        .arguments
        .iter()
        .find(|argument| argument.span == span)
}

/// The place in a resource at which a route ends.
struct Target<'a> {
    resource: &'a Section,
    /// The last block on the way that exists.
    block: &'a Section,
    /// The blocks that must be created inside `block`.
    missing: &'a [&'static str],
}

impl<'a> Target<'a> {
    fn of(route: &'a BlockPath, outline: &'a Outline) -> Option<Target<'a>> {
        let around = enclosing_blocks(&outline.blocks, route.start)?;
        let (mut block, mut missing) = (*around.iter().rev().nth(route.up)?, &route.down[..]);
        while let [name, rest @ ..] = missing {
            match Vec::from_iter(block.blocks.iter().filter(|inner| inner.name == *name))[..] {
                [] if block.arguments.iter().all(|argument| argument.name != *name) => break,
                [only] => (block, missing) = (only, rest),
                _ => return None,
            }
        }
        Some(Target { resource: around[0], block, missing })
    }

    /// One level of the resource's indentation.
    fn indent_unit<'f>(&self, file: &'f SourceFile) -> &'f str {
        let first = self.resource.arguments.first().map(|argument| argument.span.start);
        let own = first.and_then(|at| {
            indent_at(&file.text, at)
                .strip_prefix(indent_at(&file.text, self.resource.header.start))
        });
        own.filter(|indent_unit| !indent_unit.is_empty()).unwrap_or("  ")
    }

    /// Adds lines at the end of the block, after a blank line so that no `=` has to be realigned.
    fn insert(&self, lines: &str, file: &SourceFile) -> Edit {
        let (text, indent_unit, braces) =
            (file.text.as_str(), self.indent_unit(file), self.block.braces);
        let wrap = |inner: String, name: &&str| {
            format!("{name} {{\n{}}}\n", indented(&inner, indent_unit))
        };
        let indent = indent_at(text, braces.start);
        let lines = indented(
            &self.missing.iter().rev().fold(lines.to_owned(), wrap),
            &[indent, indent_unit].concat(),
        );
        let (close, inside) = (braces.end - 1, text[braces.start + 1..braces.end - 1].trim());
        if !starts_line(text, close) {
            let kept = if inside.is_empty() {
                String::new()
            } else {
                format!("{indent}{indent_unit}{inside}\n\n")
            };
            return Edit::new(file, braces.start + 1..close, &format!("\n{kept}{lines}{indent}"));
        }
        let at = line_start(text, close);
        let is_separated =
            inside.is_empty() || text[line_start(text, at - 1)..at].trim().is_empty();
        Edit::insertion(file, at, &format!("{}{lines}", if is_separated { "" } else { "\n" }))
    }
}

pub(super) fn set(
    at: &BlockPath,
    settings: &[(String, NewValue)],
    file: &SourceFile,
    context: &Context,
) -> Option<Vec<Edit>> {
    let outline = context.outline(file.id)?;
    let target = &Target::of(at, &outline)?;
    let (mut edits, mut added) = (Vec::new(), Vec::new());
    for (name, value) in settings {
        let expression = expression(value, target, file, context)?;
        match target
            .block
            .arguments
            .iter()
            .find(|argument| argument.name == *name && target.missing.is_empty())
        {
            None => added.push((name, expression)),
            Some(constant) if constant.references.is_empty() => {
                let indent = indent_at(&file.text, constant.span.start);
                let Span { start, end, .. } = constant.expression;
                edits.push(Edit::new(file, start..end, indented(&expression, indent).trim()));
            }
            // The argument refers to a value defined elsewhere, which other code may need.
            Some(_) => return None,
        }
    }
    let is_aligned = |expression: &str| !expression.contains('\n');
    let width = added
        .iter()
        .filter(|(_, expression)| is_aligned(expression))
        .map(|(name, _)| name.len())
        .max()
        .unwrap_or(0);
    let line = |(name, expression): &(&String, String)| {
        format!("{name:0$} = {expression}\n", if is_aligned(expression) { width } else { 0 })
    };
    let lines: String = added.iter().map(line).collect();
    edits.extend((!added.is_empty()).then(|| target.insert(&lines, file)));
    Some(edits)
}

/// The value as an HCL expression, with no indentation of its own.
fn expression(
    value: &NewValue,
    target: &Target,
    file: &SourceFile,
    context: &Context,
) -> Option<String> {
    let (span, fallback) = match value {
        NewValue::Switch(is_on) => return Some(is_on.to_string()),
        NewValue::Text(text) => return Some(quoted(text)),
        NewValue::Texts(texts) if texts.len() == 1 => {
            return Some(format!("[{}]", quoted(&texts[0])));
        }
        NewValue::Texts(texts) => {
            let items: String = texts.iter().map(|text| format!("{},\n", quoted(text))).collect();
            return Some(format!("[\n{}]", indented(&items, target.indent_unit(file))));
        }
        NewValue::Like(span, fallback) => (*span, fallback),
    };
    let has = |name| target.resource.arguments.iter().any(|argument| argument.name == name);
    // What suits this instance of the resource need not suit its others.
    if has("for_each") {
        return None;
    }
    copy_expression(span, target, file, context).or_else(|| {
        let folder = file.path.parent()?;
        let is_shared =
            has("count") || context.reading.roots.iter().any(|root| root.modules.contains(folder));
        let fallback =
            fallback.as_ref().filter(|_| !is_shared && !context.reading.secrets.covers(span))?;
        expression(fallback, target, file, context)
    })
}

fn copy_expression(
    span: Span,
    target: &Target,
    file: &SourceFile,
    context: &Context,
) -> Option<String> {
    let source = &context.reading.sources[span.file];
    let is_same_module = source.path.parent() == file.path.parent()
        && source.path.extension() != Some("json".as_ref());
    let outline = context.outline(span.file).filter(|_| is_same_module)?;
    let argument = argument_at(&outline, span)?;
    let text = &source.text[argument.expression.start..argument.expression.end];
    let can_move =
        !text.contains("<<") && references::can_move(argument, target.resource, file, context)?;
    can_move.then(|| dedented(text, indent_at(&source.text, span.start)).trim_end().to_owned())
}

fn dedented(lines: &str, indent: &str) -> String {
    lines.lines().map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line))).collect()
}

pub(super) fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', r"\\").replace('"', "\\\"").replace("${", "$${").replace("%{", "%%{")
    )
}

/// `place` is an argument whose whole value is a list, or a list, or an element of one.
pub(super) fn append(
    place: Span,
    item: &str,
    file: &SourceFile,
    outline: &Outline,
) -> Option<Vec<Edit>> {
    let whole = argument_at(outline, place).map(|argument| argument.expression);
    let is_wanted = |list: Span| {
        whole.map_or(list.start <= place.start && place.end <= list.end, |expression| {
            expression == list
        })
    };
    let &(list, last) = outline
        .lists
        .iter()
        .filter(|(list, _)| is_wanted(*list))
        .max_by_key(|(list, _)| list.start)?;
    let last = last?;
    let (text, close) = (file.text.as_str(), list.end - 1);
    if !starts_line(text, close) {
        return Some(vec![Edit::insertion(file, last.end, &format!(", {}", quoted(item)))]);
    }
    let has_comma = text[last.end..].trim_start().starts_with(',');
    let line = format!(
        "{}{}{}\n",
        indent_at(text, last.start),
        quoted(item),
        if has_comma { "," } else { "" }
    );
    let comma = (!has_comma).then(|| Edit::insertion(file, last.end, ","));
    Some(comma.into_iter().chain([Edit::insertion(file, line_start(text, close), &line)]).collect())
}

/// Removes a block with the comments just above it, and returns those lines unindented.
fn cut_block(block: &Section, file: &SourceFile) -> Option<(Edit, String)> {
    let (text, whole) = (file.text.as_str(), block.whole);
    let after = &text[whole.end..line_end(text, whole.end)];
    // Moving would change a heredoc's text, or part a comment from its end.
    if text[whole.start..whole.end].contains("<<")
        || after.contains("/*")
        || !starts_line(text, whole.start)
    {
        return None;
    }
    let line_above = |at: usize| {
        (at > 0).then(|| line_start(text, at - 1)).map(|start| (start, text[start..at].trim()))
    };
    let mut start = line_start(text, whole.start);
    while let Some((above, _)) = line_above(start).filter(|(_, line)| {
        (line.starts_with('#') || line.starts_with("//")) && !line.contains("*/")
    }) {
        start = above;
    }
    let next_line =
        |at: usize| at + text[at..].find('\n').map_or(text.len() - at, |newline| newline + 1);
    let end = next_line(whole.end);
    // One adjacent blank line is removed with the block.
    let removed = match line_above(start) {
        Some((above, "")) => above..end,
        Some((_, opener))
            if opener.ends_with('{') && text[end..next_line(end)].trim().is_empty() =>
        {
            start..next_line(end)
        }
        _ => start..end,
    };
    Some((Edit::new(file, removed, ""), dedented(&text[start..end], indent_at(text, whole.start))))
}
