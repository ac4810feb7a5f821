use poolkeeper_kubelet::{Distribution, Layers, Problem, Target, Topic, assess};
use poolkeeper_source::Span;

use crate::openshift::Delivery;
use crate::{Fix, Platform};

/// One kubelet's configuration, with what that kubelet will make of it.
#[derive(Debug)]
pub struct KubeletSetup {
    /// The object's name, or else the file's path.
    pub name: String,
    /// Where to point when no one value is to blame.
    pub span: Span,
    pub platform: Option<Platform>,
    pub layers: Layers,
    pub target: Target,
    pub problems: Vec<Problem>,
    /// Nodes will run another setup in the input, which includes or replaces this one.
    pub is_superseded: bool,
    /// Only OpenShift's objects have a delivery.
    pub delivery: Option<Delivery>,
    pub origin: SetupOrigin,
}

/// What the reader knows around the settings, which holds at any version.
#[derive(Debug, Default)]
pub struct SetupOrigin {
    /// What the reader found wrong around the settings.
    pub problems: Vec<Problem>,
    /// This topic replaces that of every problem, for an object that no kubelet will see.
    pub topic: Option<Topic>,
    /// The settings may be a patch for an object that is not in the input.
    pub may_be_partial: bool,
    /// A patch may take flags off at another version.
    pub may_lose_flags: bool,
    /// The pools that refer to the settings.
    pub users: Vec<Span>,
    pub fixes: Vec<KubeletFix>,
}

/// How the reader would fix a problem of this topic at this place, should there be one.
#[derive(Debug, Clone)]
pub struct KubeletFix {
    pub topic: Topic,
    pub span: Span,
    pub fix: Fix,
}

impl KubeletSetup {
    pub fn new(name: impl Into<String>, span: Span, layers: Layers, target: Target) -> Self {
        KubeletSetup {
            name: name.into(),
            span,
            platform: (target.distribution == Distribution::OpenShift)
                .then_some(Platform::OpenShift),
            problems: assess(&layers, target),
            layers,
            target,
            is_superseded: false,
            delivery: None,
            origin: SetupOrigin::default(),
        }
    }

    /// Whether `name` is the setup's own, or that of a pool whose nodes will run it.
    pub fn is_called(&self, name: &str) -> bool {
        let pool = self.delivery.as_ref().and_then(|delivery| delivery.pool.as_deref());
        self.name == name || !self.is_superseded && pool == Some(name)
    }
}
