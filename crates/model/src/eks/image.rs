//! What a node image's name says about it.

use super::instance::Architecture;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Al2,
    Al2023,
    Bottlerocket,
    Windows,
}

#[derive(Debug, Clone)]
pub struct Image {
    pub name: String,
    /// Only the images that Amazon makes for EKS have a known family.
    pub family: Option<Family>,
    /// `None` also where the name stands for an image of each architecture.
    pub architecture: Option<Architecture>,
    /// The minor version of Kubernetes that the image is built for.
    pub minor: Option<u16>,
}

impl Family {
    /// The first minor version of Kubernetes for which there is no image of the family.
    pub fn removed_in(self) -> Option<u16> {
        (self == Family::Al2).then_some(33)
    }
}

impl Image {
    /// Takes an AMI type, an AMI's name or SSM path, a Karpenter alias or an eksctl family.
    pub fn named(name: &str) -> Image {
        let lower = name.to_lowercase();
        let starts = |starts: &[&str]| starts.iter().any(|start| lower.starts_with(start));
        let has = |parts: &[&str]| parts.iter().any(|part| lower.contains(part));
        let is_path = starts(&["/aws/service/eks/optimized-ami/"]);
        let is_al2_name =
            ["amazon-eks-node-1.", "amazon-eks-gpu-node-1.", "amazon-eks-arm64-node-1."];
        let family =
            if starts(&["al2023_", "al2023@", "amazon-eks-node-al2023-", "amazonlinux2023"])
                || is_path && has(&["/amazon-linux-2023/"])
            {
                Some(Family::Al2023)
            } else if starts(&["al2_", "al2@", "amazonlinux2"])
                || starts(&is_al2_name)
                || is_path && has(&["/amazon-linux-2/", "/amazon-linux-2-"])
            {
                Some(Family::Al2)
            } else if starts(&[
                "bottlerocket_",
                "bottlerocket@",
                "bottlerocket-aws-k8s-",
                "/aws/service/bottlerocket/",
            ]) || lower == "bottlerocket"
            {
                Some(Family::Bottlerocket)
            } else {
                starts(&["windows"]).then_some(Family::Windows)
            };
        let architecture = match (has(&["arm64", "arm_64", "aarch64"]), has(&["x86_64", "amd64"])) {
            (true, false) => Some(Architecture::Arm),
            (false, true) => Some(Architecture::X86),
            // Amazon Linux 2 names the architecture only if it is Arm.
            (false, false) if family == Some(Family::Al2) && (is_path || starts(&is_al2_name)) => {
                Some(Architecture::X86)
            }
            _ => None,
        };
        let minor = ["-1.", "/1."]
            .iter()
            .find_map(|mark| lower.split_once(mark)?.1.split(['-', '/', '.']).next()?.parse().ok());
        Image {
            name: name.to_owned(),
            family,
            architecture,
            minor: minor.filter(|_| family.is_some()),
        }
    }
}
