//! Whether a platform or an operating system manages a node's kubelet.

use k8s_openapi::api::core::v1::NodeSystemInfo;
use poolkeeper_model::Platform;
use poolkeeper_model::node_labels::{self, Use};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KubeletOwner {
    Platform(Platform),
    OperatingSystem,
}

impl KubeletOwner {
    /// `has_key` tells whether the node has a label or an annotation with that key.
    pub(crate) fn of(has_key: impl Fn(&&str) -> bool, info: &NodeSystemInfo) -> Option<Self> {
        let labelled = node_labels::used_for(Use::KubeletOwner).find(|(key, _)| has_key(key));
        let by_version = info.kubelet_version.contains("-eks-").then_some(Platform::Eks);
        let platform = labelled.and_then(|(_, platform)| platform).or(by_version);
        let is_immutable = ["Talos", "Bottlerocket"].iter().any(|os| info.os_image.starts_with(os));
        platform.map(Self::Platform).or(is_immutable.then_some(Self::OperatingSystem))
    }

    /// Why poolkeeper may not change the kubelet, and where its settings are kept.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Platform(Platform::Gke) => {
                "GKE manages the kubelet; change its settings in the node system configuration"
            }
            Self::Platform(Platform::Eks) => {
                "EKS manages the kubelet; change its settings in the nodeadm configuration in the \
                 user data"
            }
            Self::Platform(Platform::Aks) => {
                "AKS manages the kubelet; change its settings with the node pool's --kubelet-config"
            }
            Self::Platform(Platform::OpenShift) => {
                "OpenShift manages the kubelet; change its settings with a KubeletConfig"
            }
            Self::Platform(_) => {
                "The platform manages the kubelet; change its settings through that platform"
            }
            Self::OperatingSystem => {
                "The operating system manages the kubelet; change its settings through that \
                 system's API"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_decides_before_the_version_and_the_operating_system() {
        let owner = |present: &str, version: &str, os: &str| {
            let (kubelet_version, os_image) = (version.into(), os.into());
            let info = NodeSystemInfo { kubelet_version, os_image, ..Default::default() };
            KubeletOwner::of(|key| *key == present, &info)
        };
        let platform = |platform| Some(KubeletOwner::Platform(platform));
        assert_eq!(owner(node_labels::GKE_POOL, "v1.34.1-eks-1", "Talos"), platform(Platform::Gke));
        assert_eq!(owner("", "v1.34.1-eks-1", "Bottlerocket"), platform(Platform::Eks));
        assert_eq!(owner("", "v1.34.1", "Talos"), Some(KubeletOwner::OperatingSystem));
        for key in [node_labels::KARPENTER_POOL, "karpenter.k8s.aws/instance-family"] {
            assert_eq!(owner(key, "v1.34.1", "Ubuntu"), None);
        }
    }
}
