use poolkeeper_source::Span;

/// The IAM role of a pool's nodes.
#[derive(Debug, Clone)]
pub struct Role {
    pub name: String,
    /// Where the role, or its list of policies, is declared.
    pub span: Span,
    /// The trust policy, if it does not let EC2 give the role to machines.
    pub trust_without_ec2: Option<Span>,
    pub is_worker: Option<bool>,
    pub reads_ecr: Option<bool>,
    pub manages_interfaces: Option<bool>,
}

/// Whether the cluster takes a role's machines as nodes.
#[derive(Debug, Clone, Copy, Default)]
pub enum Access {
    #[default]
    Unknown,
    Granted,
    Missing,
    /// The role's only access entry is a user's.
    Standard {
        entry: Span,
        /// The cluster is in API mode, so `aws-auth` cannot make up for it.
        is_decisive: bool,
    },
}
