use poolkeeper_faults::{self as faults, Fault};

use super::options::{Format, Output};
use super::own_faults::OwnFaults;
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A fault id (such as pull/scope-missing), an area (such as network), or words to search for
    #[arg(value_name = "ID|AREA|WORD")]
    words: Vec<String>,
    /// List the areas that faults are grouped in
    #[arg(long, conflicts_with = "words")]
    areas: bool,
    #[command(flatten)]
    own: OwnFaults,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Outcome {
    if let Err(failure) = args.own.add() {
        return failure;
    }
    let chosen = match choose(&args.words) {
        Ok(chosen) => chosen,
        Err(why) => return Outcome::failure(vec![why]),
    };
    let is_by_id = chosen.iter().all(|fault| args.words == [fault.id]);
    Outcome::success(match args.output.format {
        Format::Json if args.areas => output::json::explain::areas(),
        Format::Json => output::json::explain::report(&chosen),
        Format::Text if args.areas => output::explain::areas(),
        Format::Text if is_by_id => {
            Vec::from_iter(chosen.into_iter().map(output::explain::details)).join("\n")
        }
        Format::Text => output::explain::list(&chosen),
    })
}

fn choose(words: &[String]) -> Result<Vec<&'static Fault>, String> {
    let query = words.join(" ");
    let is_named =
        |fault: &&Fault| fault.id == query || fault.area() == query.trim_end_matches('/');
    let named = Vec::from_iter(faults::all().iter().copied().filter(is_named));
    let found = if named.is_empty() { faults::search(words) } else { named };
    if !found.is_empty() {
        return Ok(found);
    }
    let advice = match faults::suggest(&query).join(" or ") {
        none if none.is_empty() => "run `poolkeeper explain` to list all faults".to_owned(),
        nearest => format!("did you mean {nearest}?"),
    };
    Err(format!("there is no fault \"{query}\"; {advice}"))
}
