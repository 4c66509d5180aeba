use hadio_fields::Sum;

fn sum<T: AsRef<str>>(numbers: &[T]) -> Sum {
    let mut sum = Sum::default();
    for number in numbers {
        assert!(sum.add(number.as_ref().as_bytes()), "{}", number.as_ref());
    }
    sum
}

#[test]
fn sums_are_exact() {
    let max = "170141183460469231731687303715884105727";
    let cases: &[(&[&str], &str)] = &[
        (&[], "0"),
        (&["+1", ".5", "5.", "1e3", "-2E-2", " 007 "], "1013.48"),
        (&["0.1", "0.2"], "0.3"),
        (&["1.50", "8.50"], "10"),
        (&["-0.0", "0e999999"], "0"),
        (&["-.001"], "-0.001"),
        (&["9223372036854775807", "9999999999999999999"], "19223372036854775806"),
        (&[max, "1"], "170141183460469231731687303715884105728"),
        (&["1e308", "1e-5", "4.9e-324", "-1e308", "-49e-325"], "0.00001"),
    ];
    for (numbers, wanted) in cases {
        assert_eq!(sum(numbers).to_string(), *wanted);
    }
}

#[test]
fn other_text_is_not_a_number() {
    let texts = "|-|.|+.|e3|1e|1e+|1.2.3|1,5|0x10|NaN|inf|--1|1 2|1e400|1e-401|1e99999999999";
    for text in texts.split('|') {
        assert!(!Sum::default().add(text.as_bytes()), "{text}");
    }
    assert!(sum(&["1e399"]) > sum(&["1e-400"]));
}

#[test]
fn order_merging_and_encoding_change_nothing() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..300 {
        let mut number = || {
            let digits = random.i128(..) >> random.u32(..128);
            format!("{digits}e{}", random.i32(-round / 5..=round / 5))
        };
        let mut numbers: Vec<_> = (0..6).map(|_| number()).collect();
        let whole = sum(&numbers);
        let [a, b] = [0, 1].map(|index| numbers[index].parse::<f64>().unwrap());
        assert!(a == b || Some(sum(&numbers[..1]).cmp(&sum(&numbers[1..2]))) == a.partial_cmp(&b));
        assert_eq!(sum(&numbers[..1]).to_string().parse(), Ok(a));

        random.shuffle(&mut numbers);
        let mut encoded = Vec::new();
        numbers.chunks(2).for_each(|pair| sum(pair).encode(&mut encoded));
        let (mut rest, mut merged) = (&encoded[..], Sum::default());
        while let Some(part) = Sum::decode(&mut rest) {
            merged.merge(&part);
        }
        assert_eq!((merged.to_string(), rest), (whole.to_string(), &[][..]));
        assert_eq!(Sum::decode(&mut &encoded[..4]), None);
    }
}
