use poolkeeper_source::printable::safe;

use crate::output::text;

/// Lays out a table whose columns are as wide as their widest cell. A row may be shorter than the
/// header.
pub fn of(header: &[&str], rows: Vec<Vec<String>>) -> String {
    let header = Vec::from_iter(header.iter().map(|title| title.to_uppercase()));
    let rows =
        Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(|cell| safe(cell)))));
    let width = |column: usize| {
        rows.iter().chain([&header]).filter_map(|row| Some(row.get(column)?.chars().count())).max()
    };
    let widths = Vec::from_iter((0..header.len()).filter_map(width));
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}"));
        String::from_iter(cells).trim_end().to_owned()
    };
    let lines = [text::paint(text::DIM, &line(&header))].into_iter().chain(rows.iter().map(line));
    lines.map(|line| line + "\n").collect()
}
