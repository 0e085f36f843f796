//! Keeps the books of a small bank with the standard collections.
//! `collections [TRANSFERS]` generates that many transfers between accounts and reports on them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, VecDeque};
use std::process::ExitCode;

const DEFAULT_TRANSFERS: usize = 1500;
const MAX_TRANSFERS: usize = 10_000_000;
const BRANCHES: [&str; 6] = ["brook", "ford", "lock", "pond", "race", "weir"];

/// 64-bit xorshift.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }
}

struct Transfer<'a> {
    day: usize,
    from: &'a str,
    to: &'a str,
    cents: i64,
}

fn open_accounts(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{}-{number:03}", BRANCHES[number % BRANCHES.len()])).collect()
}

fn generate_transfers(accounts: &[String], count: usize) -> Vec<Transfer<'_>> {
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    (0..count)
        .map(|_| Transfer {
            day: 1 + random.below(365),
            from: &accounts[random.below(accounts.len())],
            to: &accounts[random.below(accounts.len())],
            cents: 1 + random.below(50_000) as i64,
        })
        .collect()
}

/// Richest first. A `HashMap` iterates in a different order on every run, so ties go by name.
fn ranked_balances<'a>(transfers: &[Transfer<'a>]) -> Vec<(&'a str, i64)> {
    let mut balances = HashMap::new();
    for transfer in transfers {
        *balances.entry(transfer.from).or_insert(0) -= transfer.cents;
        *balances.entry(transfer.to).or_insert(0) += transfer.cents;
    }
    let mut ranked: Vec<_> = balances.into_iter().collect();
    ranked.sort_unstable_by_key(|&(account, cents)| (Reverse(cents), account));
    ranked
}

fn turnover_by_day(transfers: &[Transfer]) -> BTreeMap<usize, i64> {
    let mut turnover = BTreeMap::new();
    for transfer in transfers {
        *turnover.entry(transfer.day).or_default() += transfer.cents;
    }
    turnover
}

fn largest_amounts(transfers: &[Transfer], count: usize) -> Vec<i64> {
    let mut largest = BinaryHeap::new();
    for transfer in transfers {
        largest.push(Reverse(transfer.cents));
        if largest.len() > count {
            largest.pop();
        }
    }
    largest.into_sorted_vec().into_iter().map(|Reverse(cents)| cents).collect()
}

/// How many accounts lie 0, 1, 2 and more transfers downstream of `source`.
fn accounts_by_distance(transfers: &[Transfer], source: &str) -> Vec<usize> {
    let mut payees: HashMap<&str, Vec<&str>> = HashMap::new();
    for transfer in transfers {
        payees.entry(transfer.from).or_default().push(transfer.to);
    }
    let mut seen = HashSet::from([source]);
    let mut queue = VecDeque::from([(source, 0)]);
    let mut counts = Vec::new();
    while let Some((account, distance)) = queue.pop_front() {
        counts.resize(distance + 1, 0);
        counts[distance] += 1;
        let unseen = payees.get(account).into_iter().flatten().filter(|payee| seen.insert(payee));
        queue.extend(unseen.map(|&payee| (payee, distance + 1)));
    }
    counts
}

fn report(count: usize) {
    let accounts = open_accounts(count / 8 + 2);
    let mut transfers = generate_transfers(&accounts, count);
    transfers.sort_by_key(|transfer| transfer.day);
    println!("{count} transfers between {} accounts", accounts.len());

    let balances = ranked_balances(&transfers);
    assert_eq!(balances.iter().map(|(_, cents)| cents).sum::<i64>(), 0, "the books do not balance");
    for (account, cents) in balances.iter().take(3) {
        println!("  {account:<10} {cents:>+9}");
    }

    let turnover = turnover_by_day(&transfers);
    for (quarter, days) in [1..=90, 91..=181, 182..=273, 274..=365].into_iter().enumerate() {
        let cents: i64 = turnover.range(days).map(|(_, cents)| cents).sum();
        println!("turnover in quarter {}: {cents}", quarter + 1);
    }
    println!("largest amounts: {:?}", largest_amounts(&transfers, 5));
    let source = transfers[0].from;
    println!("accounts by distance from {source}: {:?}", accounts_by_distance(&transfers, source));

    let amounts = transfers.iter().map(|transfer| transfer.cents).chain(balances.iter().map(|entry| entry.1));
    let checksum = amounts.fold(0u32, |sum, cents| sum.wrapping_mul(31).wrapping_add(cents as u32));
    println!("checksum {checksum:08x}");
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let count = match arguments.as_slice() {
        [] => Some(DEFAULT_TRANSFERS),
        [count] => count.parse().ok().filter(|count| (1..=MAX_TRANSFERS).contains(count)),
        _ => None,
    };
    let Some(count) = count else {
        eprintln!("usage: collections [TRANSFERS]");
        eprintln!(
            "TRANSFERS is a whole number from 1 to {MAX_TRANSFERS}; the default is {DEFAULT_TRANSFERS}."
        );
        return ExitCode::from(2);
    };
    report(count);
    ExitCode::SUCCESS
}
