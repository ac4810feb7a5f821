use poolkeeper_source::Span;

/// Something in a configuration that stops a kubelet or surprises its owner.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub topic: Topic,
    pub impact: Impact,
    pub message: String,
    pub span: Span,
    /// A few words to put beside the span.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub cure: Option<String>,
    /// Which kubelet versions this holds for, if that is in doubt.
    pub caveat: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Setting,
    FeatureGate,
    KernelDefaults,
    IgnoredKey,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Impact {
    /// Probably harmless.
    Remark,
    /// The kubelet starts but not as meant, or its refusal depends on what we cannot see.
    Risk,
    /// The kubelet will not start.
    Refusal,
}

impl Problem {
    pub(crate) fn refusal(
        span: Span,
        message: impl Into<String>,
        label: impl Into<String>,
    ) -> Self {
        Problem {
            topic: Topic::Setting,
            impact: Impact::Refusal,
            message: message.into(),
            span,
            label: label.into(),
            related: Vec::new(),
            cure: None,
            caveat: None,
        }
    }

    pub(crate) fn about(self, topic: Topic, impact: Impact) -> Self {
        Problem { topic, impact, ..self }
    }

    pub(crate) fn cure(self, cure: impl Into<String>) -> Self {
        Problem { cure: Some(cure.into()), ..self }
    }

    /// Points at a second place, if it is written down and is not the first.
    pub(crate) fn see(mut self, span: Option<Span>, label: impl Into<String>) -> Self {
        self.related
            .extend(span.filter(|&span| span != self.span).map(|span| (span, label.into())));
        self
    }
}
