# Read before each block of commands in the manual. PATH is empty, so only these can run.
set -eu

# Every call is noted, to be parsed. Those that need no cluster and no node are also made.
poolkeeper() {
  printf '%s\037' "$@" >>"$CALLS"
  printf '\n' >>"$CALLS"
  case " $* " in
    *" --cluster "*) ;;
    " check "* | " completions "* | " diagnose "* | " diff "* | " explain "* | " install "* | " pools "* | " scan "* | " test-faults "*)
      "$POOLKEEPER" "$@" || [ $? = 1 ] || echo "poolkeeper $*" >&3 ;;
  esac
}

print() { printf '%s\n' "$(<"$1")"; }
aws() { journalctl; }
az() { journalctl; }
gcloud() {
  case " $* " in
    *" clusters describe "*) print examples/pool-scopes/cluster.yaml ;;
    *) journalctl ;;
  esac
}
ssh() { if [ "$2" = ip ]; then ip; else journalctl; fi; }
ip() { print examples/control-plane-range/ip-route.txt; }
journalctl() { print examples/control-plane-range/journal.log; }
terraform() { [[ " $* " != *" show "* ]] || print plan.json; }
terragrunt() { terraform "$@"; }
helm() { [ "$1" != template ] || print k8s/pod.yaml; }
oc() { [ "$1" != get ] || print must-gather/objects.yaml; }
kubectl() {
  case " $* " in
    " poolkeeper "*) shift; poolkeeper "$@" ;;
    *" describe "*) print examples/pool-scopes/describe-pod.txt ;;
    *" configmap "*) print config.yaml ;;
  esac
}
sudo() { "$@"; }
for program in cargo docker ln skopeo; do eval "$program() { :; }"; done
