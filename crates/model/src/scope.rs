/// A Google Cloud access scope, without the URL that they all begin with.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Scope(String);

impl Scope {
    pub const PREFIX: &str = "https://www.googleapis.com/auth/";

    pub fn new(written: &str) -> Scope {
        Scope(written.strip_prefix(Self::PREFIX).unwrap_or(written).to_owned())
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// Whether a node with this scope may pull from Google's registries, given the role.
    pub fn allows_pulls(&self) -> bool {
        matches!(
            self.0.as_str(),
            "cloud-platform"
                | "cloud-platform.read-only"
                | "devstorage.read_only"
                | "devstorage.read_write"
                | "devstorage.full_control"
                // The short names of gcloud and the Terraform provider.
                | "storage-ro"
                | "storage-rw"
                | "storage-full"
                | "gke-default"
                | "default"
        )
    }
}
