use crate::harness::{BASE, changed, fixed};

#[test]
fn a_reference_is_pointed_at_the_one_template_that_nothing_uses() {
    let renamed = changed(BASE, &[("fleet, name: large", "fleet, name: large-v2")]);
    assert_eq!(fixed(&renamed, false), renamed);
    assert_eq!(fixed(&renamed, true), BASE.replace("large", "large-v2"));
    let another = "---\napiVersion: infrastructure.cluster.x-k8s.io/v1beta2\nkind: AWSMachineTemplate\nmetadata: {namespace: fleet, name: small}";
    let two = changed(&renamed, &[("#TOP", another)]);
    assert_eq!(fixed(&two, true), two);
}
