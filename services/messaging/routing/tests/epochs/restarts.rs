//! Aborted epochs, new keys and late accounts.

use samovar_messaging_routing::*;

use crate::cluster::{Cluster, Wish, parameters, tag};

const ANN: UserId = UserId(0);
const BEN: UserId = UserId(1);

fn cluster() -> Cluster {
    Cluster::new(parameters(2, 9, 1, 1), |_| 2)
}

fn arrives(cluster: &mut Cluster, token: &Token) -> bool {
    cluster.run(&[(BEN, Wish::send(BEN, ANN, Some(token.clone())))])[0].tokens[0].is_some()
}

fn show() -> Wish {
    Wish { request: GrantRequest::Show { slot: 0 }, ..Wish::default() }
}

#[test]
fn an_abandoned_epoch_leaves_nothing() {
    let mut cluster = cluster();
    cluster.close(&[(ANN, Wish::grant(BEN, 9)), (BEN, Wish::send(BEN, ANN, None))]);
    cluster.exchange();
    let mail = cluster.run(&[]).remove(0);
    assert_eq!((mail.ids, mail.reply), (vec![None], GrantReply::Nothing));
    assert_eq!(cluster.run(&[(ANN, show())])[0].reply, GrantReply::Refused { slot: 0, free_at: 0 });
}

#[test]
fn a_new_key_keeps_grants_and_voids_tokens() {
    let mut cluster = cluster();
    let token = cluster.run(&[(ANN, Wish::grant(BEN, 9))])[0].token();
    assert!(arrives(&mut cluster, &token));
    cluster.nodes.iter_mut().for_each(|node| node.set_key(&[2; 32]));
    assert!(!arrives(&mut cluster, &token));
    let fresh = cluster.run(&[(ANN, show())])[0].token();
    assert_eq!((fresh.first(), fresh.last()), (token.first(), token.last()));
    assert!(arrives(&mut cluster, &fresh));
}

#[test]
fn an_account_added_during_an_epoch_gets_mail_from_the_next() {
    let (mut cluster, late) = (cluster(), UserId(4));
    let wishes = [(BEN, Wish::send(BEN, late, None))];
    cluster.close(&wishes);
    assert_eq!(cluster.nodes[0].add_account(tag(late)), Ok(late));
    cluster.exchange();
    cluster.nodes[0].finish().unwrap();
    assert_eq!(cluster.mail(late).ids, [None]);
    cluster.run(&wishes);
    assert!(cluster.mail(late).ids[0].is_some());
}

#[test]
fn the_last_epoch_still_grants() {
    let mut cluster = cluster();
    cluster.epoch = (1 << 43) - 3;
    let token = cluster.run(&[(ANN, Wish::grant(BEN, 9))])[0].token();
    assert!(arrives(&mut cluster, &token));
    assert_eq!(cluster.nodes[0].begin(1 << 43), Err(Error::EpochTooHigh(1 << 43)));
}
