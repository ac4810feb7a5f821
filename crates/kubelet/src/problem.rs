use poolkeeper_source::Span;

/// Something in a configuration that stops a kubelet or surprises its owner.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub topic: Topic,
    pub impact: Impact,
    pub message: String,
    /// The value that causes the problem, or `None` if no written value does.
    pub span: Option<Span>,
    /// A few words to put beside the span.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub cure: Option<String>,
    /// The reason why the problem is not certain.
    pub caveat: Option<String>,
    /// The signals that need a grace period, as the input spells them, if that is what is wrong.
    pub lacking_grace: Vec<String>,
    /// Whether the kubelet is a release with no table that may accept the configuration, because
    /// the problem is about a name that no table has or about a gate's default.
    pub may_be_accepted: bool,
    /// The feature gate that the problem is about. One flag holds many gates, so the span does not
    /// identify it.
    pub(crate) gate: Option<String>,
    /// Whether a setting in a layer that is not in the input could fix the problem.
    pub(crate) depends_on_unset: bool,
    /// Whether a release with no table may differ, even if all known releases agree.
    pub(crate) is_version_bound: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Setting,
    FeatureGate,
    UnknownFlag,
    NodeLabel,
    KernelDefaults,
    /// A key or value that has no effect.
    Ignored,
    EvictionDefaults,
    /// The platform refuses the setting before any kubelet sees it.
    Denied,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Impact {
    /// The problem is probably harmless.
    Remark,
    /// The kubelet starts but not as meant, or its refusal depends on what we cannot see.
    Risk,
    /// The kubelet will not start.
    Refusal,
}

impl Problem {
    pub fn refusal(
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
        label: impl Into<String>,
    ) -> Self {
        Problem {
            topic: Topic::Setting,
            impact: Impact::Refusal,
            message: message.into(),
            span: span.into(),
            label: label.into(),
            related: Vec::new(),
            cure: None,
            caveat: None,
            lacking_grace: Vec::new(),
            may_be_accepted: false,
            gate: None,
            depends_on_unset: false,
            is_version_bound: false,
        }
    }

    pub fn about(self, topic: Topic, impact: Impact) -> Self {
        Problem { topic, impact, ..self }
    }

    pub fn cure(self, cure: impl Into<String>) -> Self {
        Problem { cure: Some(cure.into()), ..self }
    }

    /// Adds a second setting that the problem depends on. `None` is a setting left at its default.
    pub(crate) fn with_related(mut self, span: Option<Span>, label: impl Into<String>) -> Self {
        self.depends_on_unset |= span.is_none() || self.span.is_none();
        match (self.span, span) {
            (None, _) => self.span = span,
            (Some(own), Some(other)) if own != other => self.related.push((other, label.into())),
            _ => {}
        }
        self
    }

    /// One problem for all the soft thresholds that `field` has no grace period for, since one edit
    /// fixes them all.
    pub(crate) fn of_grace_periods(
        mut lacking: Vec<(&str, Option<Span>)>,
        field: &str,
        field_span: Option<Span>,
    ) -> Option<Self> {
        lacking.sort_by_key(|&(_, span)| span);
        let (&(first, span), others) = lacking.split_first()?;
        let message = match others.len() {
            0 => format!("the soft eviction threshold {first} has no grace period"),
            more => format!("{} soft eviction thresholds have no grace period", more + 1),
        };
        let lacking_grace = Vec::from_iter(lacking.iter().map(|&(name, _)| name.to_owned()));
        let names = lacking_grace.join(", ");
        let problem =
            Problem { lacking_grace, ..Problem::refusal(span, message, "no grace period") }
                .with_related(field_span, "missing from here")
                .unless_set_elsewhere()
                .cure(format!("Add {names} to `{field}`, in the same change as the thresholds."));
        Some(others.iter().fold(problem, |problem, &(_, span)| {
            problem.with_related(span, "no grace period either")
        }))
    }

    pub(crate) fn unless_set_elsewhere(self) -> Self {
        Problem { depends_on_unset: true, ..self }
    }

    pub(crate) fn version_bound(self) -> Self {
        Problem { is_version_bound: true, ..self }
    }

    /// Marks what a release with no table may accept. [`crate::assess`] takes the mark off again if
    /// the release has a table.
    pub(crate) fn may_be_accepted_if(self, may_be_accepted: bool) -> Self {
        Problem { may_be_accepted, ..self }
    }

    /// Makes the problem a warning at most, if a setting that is not in the input could fix it.
    pub fn downgrade_if_incomplete(&mut self, caveat: &str) {
        if self.depends_on_unset {
            self.downgrade(Impact::Risk, caveat);
        }
    }

    pub(crate) fn downgrade(&mut self, max_impact: Impact, caveat: &str) {
        self.impact = self.impact.min(max_impact);
        self.caveat = Some(match self.caveat.take() {
            Some(earlier) => format!("{earlier} {caveat}"),
            None => caveat.to_owned(),
        });
    }
}
