//! Kubernetes resource quantities, such as `500Mi`, `100m` and `1e8`.

/// The amount, exact enough to compare with zero.
pub(crate) fn parse(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let digits = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (number, suffix) = unsigned.split_at(digits.unwrap_or(unsigned.len()));
    // Kubernetes reads a missing number as zero, though not an empty string.
    let amount = format!("0{number}").parse::<f64>().ok()? * multiplier(suffix)?;
    (!text.is_empty()).then_some(if text.starts_with('-') { -amount } else { amount })
}

fn multiplier(suffix: &str) -> Option<f64> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let power = |names: &[&str], first: i32| {
        names.iter().zip(first..).find_map(|(&name, power)| (name == suffix).then_some(power))
    };
    power(&DECIMAL, -3)
        .map(|power| 1000_f64.powi(power))
        .or_else(|| power(&BINARY, 1).map(|power| 1024_f64.powi(power)))
        .or_else(|| Some(10_f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_are_case_sensitive() {
        assert_eq!(parse("1.5Ki"), Some(1536.0));
        assert_eq!(parse("-2k"), Some(-2000.0));
        assert_eq!(parse("1e3"), Some(1000.0));
        for text in ["", "100mi", "1GB", "1K", "<100Mi", "1 Gi", "1.2.3"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
