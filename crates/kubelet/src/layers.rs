//! A kubelet's layers, and how it merges them: the main file, then drop-ins, then flags.

use poolkeeper_source::SourceFile;

use crate::decode::{Decoder, Mode, decoded};
use crate::document::Header;
use crate::flags::{self, Word};
use crate::table::Table;
use crate::{
    Distribution, Document, Effective, Impact, Problem, Sysctls, Topic, Tree, defaults, platform,
    rules,
};

/// Before this release, drop-ins are decoded over the kubelet's internal type and get no defaults.
const FIRST_MINOR_DEFAULTING_DROP_INS: u16 = 32;

/// Every input that decides how one kubelet starts.
#[derive(Debug, Clone, Default)]
pub struct Layers {
    pub main: Main,
    /// The drop-ins, in the order in which they are applied.
    pub drop_ins: Vec<Document>,
    /// The command line, or `None` if it is not in the input. A variable stands for a missing part.
    pub flags: Option<Vec<Word>>,
    pub sysctls: Sysctls,
}

/// Where the `--config` file comes from.
#[derive(Debug, Clone, Default)]
pub enum Main {
    File(Document),
    /// The kubelet has a main file, but it is not in the input.
    #[default]
    Unseen,
    /// The kubelet is started without a main file.
    Absent,
    /// What /configz shows: merged already, and with empty values left out.
    Running(Document),
    /// What kubeadm writes, given this document in its own configuration.
    Kubeadm(Document),
    /// What OpenShift writes, given these settings of a KubeletConfig.
    OpenShift(Document),
    /// What nodeadm writes on an EKS node.
    Nodeadm,
}

impl Main {
    pub fn document(&self) -> Option<&Document> {
        match self {
            Main::File(document)
            | Main::Running(document)
            | Main::Kubeadm(document)
            | Main::OpenShift(document) => Some(document),
            Main::Unseen | Main::Absent | Main::Nodeadm => None,
        }
    }
}

impl Layers {
    pub fn of(main: Main) -> Layers {
        Layers { main, ..Layers::default() }
    }

    /// The layers of a kubelet whose files are all available. `arguments` holds its command line.
    pub fn of_files(
        main: Option<&SourceFile>,
        drop_ins: &[&SourceFile],
        arguments: &SourceFile,
    ) -> Layers {
        Layers {
            main: main.map_or(Main::Absent, |file| Main::File(Document::of_file(file))),
            drop_ins: drop_ins.iter().map(|file| Document::of_file(file)).collect(),
            flags: Some(Word::split(arguments, 0..arguments.text.len())),
            sysctls: Sysctls::default(),
        }
    }

    pub(crate) fn merge(
        &self,
        table: &'static Table,
        distribution: Distribution,
        problems: &mut Vec<Problem>,
    ) -> Effective {
        problems.extend(
            self.main
                .document()
                .into_iter()
                .flat_map(|document| document.problems(Header::AnyCase)),
        );
        let mut config = self.load_main(table, problems);
        // Defaulting reads the gates, so no later layer can correct an invalid gate.
        let is_defaulted = table.version.minor >= FIRST_MINOR_DEFAULTING_DROP_INS;
        let refused_gates = |config: &Tree| {
            rules::refused_gates(config, table, distribution).into_iter().filter(|_| is_defaulted)
        };
        problems.extend(refused_gates(&config));
        let header = if is_defaulted { Header::Exact } else { Header::AnyKind };
        problems.extend(self.drop_ins.iter().flat_map(|drop_in| drop_in.problems(header)));
        if !self.drop_ins.is_empty() && !config.is_unknown() {
            config = self.apply_drop_ins(config, table, problems);
            problems.extend(refused_gates(&config));
        }
        // Converting a file to the kubelet's internal type loses these fields.
        config.remove("logging.options.json.splitStream");
        config.remove("logging.options.text.splitStream");
        if distribution == Distribution::OpenShift {
            platform::openshift::add_sizing(&mut config);
        }
        let words = self.flags.as_deref().unwrap_or_default();
        let flags = flags::apply(words, table, &mut config, problems);
        let is_main_seen = !matches!(self.main, Main::Unseen);
        // Defaulting sees the gates of the command line and of the main file, and no drop-in's.
        let of_flags = flags.iter().rfind(|flag| flag.name == "feature-gates");
        let early_gates = match self.main {
            Main::Absent => None,
            Main::Unseen => config.at("featureGates").cloned(),
            _ => of_flags.map(|flag| flag.value.clone()),
        };
        if let Some(gates) = early_gates {
            defaults::remove_gated(&mut config, &gates, table);
        }
        Effective {
            config,
            table,
            release: table.version,
            distribution,
            flags,
            are_flags_complete: self.flags.is_some() && !words.iter().any(Word::is_variable),
            is_main_seen,
        }
    }

    fn load_main(&self, table: &Table, problems: &mut Vec<Problem>) -> Tree {
        let mut config = match &self.main {
            Main::Absent => return defaults::without_a_file(table),
            Main::Unseen => Tree::default(),
            Main::Nodeadm => platform::nodeadm_file(table),
            Main::File(document) | Main::Running(document) => decoded(document, table, problems),
            Main::Kubeadm(document) => {
                platform::kubeadm_file(decoded(document, table, problems), table)
            }
            Main::OpenShift(document) => platform::openshift::file(&document.root, table, problems),
        };
        defaults::fill(&mut config, table);
        if !matches!(self.main, Main::Running(_)) {
            defaults::after_loading(&mut config, table);
        }
        config
    }

    fn apply_drop_ins(&self, mut config: Tree, table: &Table, problems: &mut Vec<Problem>) -> Tree {
        // If the kubelet cannot read drop-ins, nodeadm merges them itself.
        let has_files = self.drop_ins.iter().any(|drop_in| drop_in.needs_header);
        if has_files
            && !table.flags.contains_key("config-dir")
            && !matches!(self.main, Main::Nodeadm)
        {
            let message = format!("kubelet {} does not read drop-in files", table.version);
            let problem = Problem::refusal(self.drop_ins[0].root.span, message, "has no effect");
            problems.push(
                problem
                    .about(Topic::Ignored, Impact::Risk)
                    .cure("Move the settings to the main configuration file."),
            );
            return config;
        }
        let repeats = self.drop_ins.iter().flat_map(|drop_in| &drop_in.repeats).map(|&span| {
            Problem::refusal(span, "a key appears twice in a drop-in file", "repeated here")
                .cure("Remove one of the two. Only the main configuration file can repeat a key.")
        });
        problems.extend(repeats);

        let is_defaulted = table.version.minor >= FIRST_MINOR_DEFAULTING_DROP_INS;
        let mut merged = Tree::default();
        if is_defaulted {
            merged = std::mem::take(&mut config);
            merged.prune(&|path, tree| table.is_omitted(path, tree));
        }
        for drop_in in &self.drop_ins {
            if drop_in.root.is_unknown() {
                return drop_in.root.clone();
            }
            merged.overlay(&drop_in.root);
            merged.drop_nulls();
        }
        if !is_defaulted && let Some(ignored) = merged.entries_mut().remove("resolvConf") {
            // The internal type has another name for this one field.
            let message =
                format!("kubelet {} ignores `resolvConf` in a drop-in file", table.version);
            let problem = Problem::refusal(ignored.span, message, "has no effect");
            problems.push(
                problem
                    .about(Topic::Ignored, Impact::Risk)
                    .cure("Move the setting to the main configuration file."),
            );
        }
        Decoder { mode: Mode::DropIn, table, problems }.decode(&merged, &mut config);
        if is_defaulted {
            defaults::fill(&mut config, table);
        }
        config
    }
}
