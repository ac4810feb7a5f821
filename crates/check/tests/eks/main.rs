mod eksctl;
mod harness;
mod karpenter;
mod modules;
mod plans;
mod resources;
mod versions;
