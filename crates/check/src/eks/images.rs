//! The image that an AMI's id stands for.

use poolkeeper_model::eks::{Architecture, Image};

use super::account::{Account, elements};
use crate::resources::{Item, Piece, Resource, Text, differ, only};

/// `None` if the value may turn out to be no image at all.
pub(super) fn of_id(id: &Item, account: &Account) -> Option<Image> {
    if let Some(path) =
        id.text().map(pattern).and_then(|text| Some(text.strip_prefix("resolve:ssm:")?.to_owned()))
    {
        return Some(Image::named(&path));
    }
    // In a plan, a value is linked to every source that its expression names.
    let gives_it = |source: &&Resource| match source.kind.as_str() {
        "aws_ami" => !differ(source.at("id").known(), id.known()),
        "aws_ssm_parameter" => !differ(source.at("value").known(), id.known()),
        _ => false,
    };
    let source = only(account.linked(id).filter(gives_it));
    let Some(source) = source else { return id.known().map(Image::named) };
    let filter = |name| {
        let filter = source
            .at("filter")
            .each()
            .iter()
            .find(|filter| filter.at("name").known() == Some(name))?;
        only(elements(filter.at("values")).iter())?.text().map(pattern)
    };
    let name = filter("name").or(source.at("name").text().map(pattern));
    let mut image = Image::named(name.as_deref().unwrap_or(&source.name));
    match filter("architecture").as_deref() {
        Some("arm64") => image.architecture = Some(Architecture::Arm),
        Some("x86_64") => image.architecture = Some(Architecture::X86),
        _ => {}
    }
    // An unknown piece may be the one that makes the path an Arm image's.
    if source.kind == "aws_ssm_parameter" && image.name.contains("amazon-linux-2-*") {
        image.architecture = None;
    }
    Some(image)
}

/// The text with a star for each unknown piece.
fn pattern(text: &Text) -> String {
    text.pieces()
        .iter()
        .map(|piece| if let Piece::Known(text) = piece { text.as_str() } else { "*" })
        .collect()
}
