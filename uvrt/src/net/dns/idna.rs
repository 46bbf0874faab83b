//! Host names beyond ASCII, in the form that DNS has for them (Punycode, RFC 3492).

use std::io;

const DOTS: [char; 4] = ['.', '\u{3002}', '\u{ff0e}', '\u{ff61}'];
const LONGEST_NAME: usize = 255;
const DIGITS: &[u8; 36] = b"abcdefghijklmnopqrstuvwxyz0123456789";
const BASE: u32 = 36;
const MAX_THRESHOLD: u32 = 26;

/// Lowers and encodes each label that is not ASCII. It does not normalise them.
#[inline]
pub(super) fn to_ascii(host: &str) -> io::Result<String> {
    let too_long = || io::Error::new(io::ErrorKind::InvalidInput, "the name is too long");
    // Encoding never shortens a name, and with this bound no sum in it can overflow.
    if host.chars().count() > LONGEST_NAME {
        return Err(too_long());
    }
    let convert = |label: &str| if label.is_ascii() { label.to_owned() } else { encode(label) };
    let name = host.split(DOTS).map(convert).collect::<Vec<_>>().join(".");
    if name.len() > LONGEST_NAME { Err(too_long()) } else { Ok(name) }
}

#[inline]
fn encode(label: &str) -> String {
    let label: Vec<char> = label.chars().flat_map(char::to_lowercase).collect();
    let mut output: Vec<char> = label.iter().copied().filter(char::is_ascii).collect();
    if output.len() == label.len() {
        return output.into_iter().collect();
    }
    let plain = output.len() as u32;
    output.extend((plain > 0).then_some('-'));

    // Each character is written as the distance from the last insertion to its own.
    let (mut placed, mut reached, mut distance, mut bias) = (plain, 0x80, 0, 72);
    while let Some(next) = label.iter().copied().filter(|&next| u32::from(next) >= reached).min() {
        distance += (u32::from(next) - reached) * (placed + 1);
        for &character in &label {
            distance += u32::from(character < next);
            if character == next {
                push_number(&mut output, distance, bias);
                let damping = if placed == plain { 700 } else { 2 };
                placed += 1;
                (bias, distance) = (adapt(distance / damping, placed), 0);
            }
        }
        (reached, distance) = (u32::from(next) + 1, distance + 1);
    }
    "xn--".chars().chain(output).collect()
}

fn push_number(output: &mut Vec<char>, mut number: u32, bias: u32) {
    for position in 1u32.. {
        let threshold = (position * BASE).saturating_sub(bias).clamp(1, MAX_THRESHOLD);
        let Some(excess) = number.checked_sub(threshold) else { break };
        output.push(DIGITS[(threshold + excess % (BASE - threshold)) as usize].into());
        number = excess / (BASE - threshold);
    }
    output.push(DIGITS[number as usize].into());
}

fn adapt(damped_distance: u32, placed: u32) -> u32 {
    let (mut distance, mut bias) = (damped_distance + damped_distance / placed, 0);
    while distance > (BASE - 1) * MAX_THRESHOLD / 2 {
        distance /= BASE - 1;
        bias += BASE;
    }
    bias + BASE * distance / (distance + 38)
}

// Here, since the public API would send these names to the resolver.
#[cfg(test)]
mod tests {
    use super::to_ascii;

    #[test]
    fn labels_beyond_ascii_are_lowered_and_encoded() {
        for (name, encoded) in [
            ("mañana.com", "xn--maana-pta.com"),
            ("MAÑANA.Com.", "xn--maana-pta.Com."),
            ("ü", "xn--tda"),
            ("straße.de", "xn--strae-oqa.de"),
            ("例え。テスト", "xn--r8jz45g.xn--zckzah"),
            ("他们为什么不说中文", "xn--ihqwcrb4cv8a8dqg056pqjye"),
            ("почемужеонинеговорятпорусски", "xn--b1abfaaepdrnnbgefbadotcwatmq2g4l"),
            ("💩．la", "xn--ls8h.la"),
            ("\u{212a}elvin", "kelvin"),
        ] {
            assert_eq!(to_ascii(name).unwrap(), encoded);
        }
    }

    #[test]
    fn the_largest_distances_do_not_overflow() {
        assert!(to_ascii(&format!("{}\u{10ffff}", "İ".repeat(254))).is_err());
    }
}
