//! The serialised form of pairs: LEB128 numbers, and byte strings behind their lengths.

#[inline]
pub(crate) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub(crate) fn take_number(input: &mut &[u8]) -> Option<u64> {
    let first = *input.split_off_first()?;
    let mut number = u64::from(first & 0x7f);
    let (mut more, mut shift) = (first >= 0x80, 7);
    while more {
        let byte = *input.split_off_first()?;
        number |= u64::from(byte & 0x7f).checked_shl(shift)?;
        (more, shift) = (byte >= 0x80, shift + 7);
    }
    Some(number)
}

#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

#[inline]
pub(crate) fn take_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = usize::try_from(take_number(input)?).ok()?;
    input.split_off(..len)
}

#[inline]
pub(crate) fn take_pair<'a>(input: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    Some((take_bytes(input)?, take_bytes(input)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_leb128() {
        for (number, bytes) in [(0, &[0][..]), (127, &[127]), (300, &[0xac, 2])] {
            let mut out = Vec::new();
            put_number(&mut out, number);
            assert_eq!((&out[..], take_number(&mut &out[..])), (bytes, Some(number)));
        }
        assert_eq!(take_number(&mut &[0xff; 12][..]), None);
    }
}
