//! The end of each command's `--help`: details, examples and exit statuses.

pub const POOLKEEPER: &str = "\
Examples:
  poolkeeper check infra/                 Find faults before you apply a configuration
  journalctl -b | poolkeeper diagnose     Find out why a node failed

Run `poolkeeper COMMAND --help` for a command's options, examples and exit statuses.

Exit status: 0 nothing was found, 1 something was found, 2 wrong usage or unreadable input.";

pub const CHECK: &str = "\
check reads Terraform code and plans, the output of cloud CLIs, Kubernetes manifests and kubelet
configuration files. It uses the network only with --cluster.

Examples:
  poolkeeper check infra/ --var-file prod.tfvars
  poolkeeper check infra/ --target-version 1.37

Exit status:
  0  No finding is as severe as --fail-on
  1  A finding is at least as severe as --fail-on, or --diff printed a patch
  2  The usage is wrong, an input cannot be read, or a path contains nothing to check";

pub const POOLS: &str = "\
pools reads the same files as check, for GKE, EKS, AKS and Cluster API. It prints one table of
pools for each cluster. If you name a pool, it prints each setting of that pool with its source.

Examples:
  poolkeeper pools infra/
  poolkeeper pools infra/ --name workers

Exit status:
  0  The pools were printed
  2  The usage is wrong, an input cannot be read, or no matching pool was found";

pub const DIAGNOSE: &str = "\
diagnose reads journals, serial console logs, kubectl output and support bundles. For each cause,
it prints the evidence, the cure and a command that confirms the cause. It uses the network only
with --cluster.

Examples:
  journalctl -b | poolkeeper diagnose
  poolkeeper diagnose must-gather.tar.gz --since 2h
  poolkeeper diagnose --cluster --node 'worker-*'

Exit status:
  0  No known cause was found. The report can still list unexplained errors
  1  The cause of an ongoing failure was found
  2  The usage is wrong, or an input cannot be read";

pub const COLLECT: &str = "\
collect masks the secrets that it recognises, and never overwrites an existing file. Pass the
bundle to `poolkeeper diagnose`.

Examples:
  poolkeeper collect bundle.tar.gz              Collect from the cluster in your kubeconfig
  sudo poolkeeper collect --host node.tar.gz    Collect on a node that the cluster cannot reach

Exit status:
  0  The bundle was saved. Anything that could not be collected is listed on standard error
  2  The usage is wrong, or the bundle could not be created";

pub const SCAN: &str = "\
scan reports each control as pass, fail, manual (a person must check it) or not applicable. It
never changes a kubelet: --remediate only prints the change.

Examples:
  poolkeeper scan /var/lib/kubelet/config.yaml
  poolkeeper scan --cluster --selector pool=workers --remediate

Exit status:
  0  No control fails
  1  A control fails, or the kubelet would not start with the configuration
  2  The usage is wrong, an input or a node cannot be read, or no control could be checked";

pub const DIFF: &str = "\
diff compares the values that the kubelet would use, including its defaults, and not the text of
the files.

Examples:
  poolkeeper diff old.yaml new.yaml
  poolkeeper diff rendered-worker-e42b worker --in must-gather/

Exit status:
  0  The two configurations have the same effect
  1  The two configurations differ
  2  The usage is wrong, or an input cannot be read";

pub const EXPLAIN: &str = "\
Examples:
  poolkeeper explain                       List all faults
  poolkeeper explain pull/scope-missing    Describe one fault and its cure
  poolkeeper explain network               List the faults in one area
  poolkeeper explain expired certificate   Search for words

Exit status:
  0  The result was printed
  2  The usage is wrong, or no fault matches";

pub const TEST_FAULTS: &str = "\
Example:
  poolkeeper test-faults faults/

Exit status:
  0  All examples pass
  1  An example fails
  2  The usage is wrong, or a fault file has a mistake";

#[cfg(target_os = "linux")]
pub const PREFLIGHT: &str = "\
Run preflight as root on the machine. It checks the connection to the API server, the token, the
container runtime, the kubelet's configuration and the kernel's settings.

Example:
  poolkeeper preflight 10.0.0.1:6443 --token-file token --discovery-token-ca-cert-hash sha256:HEX

Exit status:
  0  No fault was found
  1  A fault was found
  2  The usage is wrong, or an input cannot be read";

#[cfg(target_os = "linux")]
pub const JOIN: &str = "\
Run join as root on the machine. It runs the preflight checks and `kubeadm join`, and waits for the
node to become Ready. The node registers with the start-up taint, so it accepts no pods until its
Pool's gates pass.

Example:
  poolkeeper join 10.0.0.1:6443 --token-file token --discovery-token-ca-cert-hash sha256:HEX

Exit status:
  0  The node is Ready
  1  The node did not join or did not become Ready, and a diagnosis was printed
  2  The usage is wrong, kubeadm cannot be run, or the Node is missing a requested label or taint";

#[cfg(target_os = "linux")]
pub const WAIT: &str = "\
Run wait in an init container, or in front of a container's own command. Give at least one of
--gcp-token, --http, --tcp and --dns. wait finishes when all of them have answered.

Examples:
  poolkeeper wait --gcp-token --timeout 2m
  poolkeeper wait --tcp db:5432 -- ./server

Exit status:
  0  Every target answered. If you gave a COMMAND, the exit status is that command's instead
  1  The timeout passed
  2  The usage is wrong, or COMMAND cannot be run";

pub const STATUS: &str = "\
Examples:
  poolkeeper status
  poolkeeper status workers --watch

Exit status:
  0  Nothing needs attention
  1  A Pool, a node or the operator needs attention
  2  The usage is wrong, or all or part of the status could not be read";

pub const ROLLOUT: &str = "\
Examples:
  poolkeeper rollout plan -f nodeconfig.yaml
  poolkeeper rollout undo workers

Exit status of the commands that change a Pool:
  0  The change is saved in the Pool
  1  The change is saved, but no operator is running to act on it
  2  The usage is wrong, or the change could not be made";

pub const ROLLOUT_PLAN: &str = "\
plan changes nothing. For each Pool, it lists the settings that would change, the nodes that would
be restarted, drained or rebooted, and the pods that would be evicted or would block a drain.

Examples:
  poolkeeper rollout plan -f nodeconfig.yaml
  poolkeeper rollout plan --target-version 1.37

Exit status:
  0  Every planned revision is valid
  1  A revision is invalid, or a kubelet would not start or cannot be checked at --target-version
  2  The usage is wrong, an input or the cluster cannot be read, or no agent in a Pool has reported";

pub const ROLLOUT_PAUSE: &str = "\
Rollbacks continue while a Pool is paused. Pause a Pool to change several NodeConfigs together.

Example:
  poolkeeper rollout pause workers";

pub const ROLLOUT_RESUME: &str = "\
Example:
  poolkeeper rollout resume workers";

pub const ROLLOUT_UNDO: &str = "\
The Pool stays pinned to that revision until you run `poolkeeper rollout unpin`.

Example:
  poolkeeper rollout undo workers";

pub const ROLLOUT_PIN: &str = "\
Example:
  poolkeeper rollout pin workers";

pub const ROLLOUT_UNPIN: &str = "\
Example:
  poolkeeper rollout unpin workers";

pub const ROLLOUT_RETRY: &str = "\
Example:
  poolkeeper rollout retry workers";

pub const ROLLOUT_RELEASE_BRAKE: &str = "\
The operator sets the brake when a Pool's new machines keep failing with the same cause.

Example:
  poolkeeper rollout release-brake workers";

pub const ROLLOUT_HISTORY: &str = "\
Example:
  poolkeeper rollout history workers";

pub const INSTALL: &str = "\
install does not contact a cluster. Apply its output with kubectl, or install the chart with Helm.

Examples:
  poolkeeper install --image IMAGE | kubectl apply -f -
  poolkeeper install --image IMAGE --chart poolkeeper-chart/";

pub const UNINSTALL: &str = "\
uninstall deletes every Pool and NodeConfig. Each node keeps the revision that it runs. To remove
that revision too, first delete the NodeConfigs and wait for the rollout to finish. If uninstall is
interrupted, you can run it again.

Example:
  poolkeeper uninstall --timeout 10m

Exit status:
  0  poolkeeper is uninstalled, or was not installed
  2  The usage is wrong, or the uninstall was not safe or did not finish";

pub const COMPLETIONS: &str = "\
Example:
  source <(poolkeeper completions bash)";

pub const OPERATOR: &str = "\
You do not normally run this command yourself. The Deployment from `poolkeeper install` runs it.";

pub const WEBHOOK: &str = OPERATOR;

#[cfg(target_os = "linux")]
pub const AGENT: &str = "\
The agent can only run in a pod. The DaemonSets from `poolkeeper install` run it.";

#[cfg(target_os = "linux")]
pub const GUARD: &str = "\
poolkeeper's systemd units run this command on each managed host. It needs no API server, so you
can use --revert on the console of a node that a revision has cut off from the cluster.

Example:
  sudo /opt/poolkeeper/poolkeeper guard --revert";
