//! Aliases and priority messages.

use runtime::{Limit, ProcessOptions};
use term_signals::{AliasOptions, Error, LinkOptions, MessageOptions, MonitorOptions, Unalias};

use crate::support::{drain, with_actors};

#[test]
fn an_alias_lets_messages_through_until_it_ends() {
    // Its mode, the messages that get through, and whether the monitor and the alias are left.
    let cases: [(_, &[&str], _); 3] = [
        (Unalias::Explicit, &["1", "2", "3"], (true, true)),
        (Unalias::WithMonitor, &["1", "2"], (true, false)),
        (Unalias::OnReply, &["1"], (false, false)),
    ];
    for (mode, messages, left) in cases {
        with_actors(|signals, [mut owner, mut sender]| {
            let alias = owner
                .enter(|me| me.monitor_with(sender.pid(), MonitorOptions::default().alias(mode)))?;
            sender.enter(|me| me.send(alias, 1).and(me.send(alias, 2)))?;
            assert!(!sender.enter(|me| me.unalias(alias))?);
            let had_monitor = owner.enter(|me| me.demonitor(alias))?;
            sender.enter(|me| me.send(alias, 3))?;
            assert_eq!((had_monitor, owner.enter(|me| me.unalias(alias))?), left);
            sender.enter(|me| me.send(alias, 4))?;
            assert_eq!(drain(&mut owner), messages);
            assert_eq!(
                (signals.alias_count(), signals.info(sender.pid())?.monitored_by),
                (0, vec![])
            );
            Ok(())
        });
    }
}

#[test]
fn priority_needs_both_sides_and_keeps_its_own_order() {
    with_actors(|_, [mut owner, mut sender, linked]| {
        let (urgent, plain) = owner.enter(|me| {
            me.trap_exits(true)?;
            me.link_with(linked.pid(), LinkOptions::default().priority(true))?;
            Ok::<_, Error>((me.alias_with(AliasOptions::default().priority(true))?, me.alias()?))
        })?;
        let first = MessageOptions::default().priority(true);
        sender.enter(|me| {
            me.send(urgent, 1)?;
            me.send_with(urgent, 2, first)?;
            me.send_with(plain, 3, first)?;
            me.send_with(owner.pid(), 4, first)?;
            me.exit_signal_with(urgent, 5, first)
        })?;
        linked.finish();
        assert_eq!(drain(&mut owner), ["2", "'EXIT' 5", "'EXIT' normal", "1", "3", "4"]);
        Ok(())
    });
}

#[test]
fn a_receive_under_way_sees_a_priority_message_and_no_other_twice() {
    with_actors(|_, [mut own]| {
        own.enter(|me| {
            let (alias, mut seen) =
                (me.alias_with(AliasOptions::default().priority(true))?, Vec::new());
            (0..4).try_for_each(|number| me.send(me.pid(), number))?;
            me.select(|message| {
                seen.extend(message.as_i64());
                if seen.len() == 2 {
                    me.send_with(alias, 9, MessageOptions::default().priority(true)).unwrap();
                }
                None::<()>
            })?;
            assert_eq!(seen, [0, 1, 9, 2, 3]);
            Ok(())
        })
    });
}

#[test]
fn a_full_mailbox_refuses_what_comes_by_an_alias_but_for_a_reply() {
    with_actors(|signals, []| {
        signals.spawn_with(ProcessOptions::default().max_messages(0))?.enter(|me| {
            let options = AliasOptions::default().priority(true);
            for priority in [false, true] {
                let sent = me.send_with(
                    me.alias_with(options)?,
                    1,
                    MessageOptions::default().priority(priority),
                );
                let full = Limit::Mailbox.exceeded(1, 0).into();
                assert!(matches!(sent, Err(Error::Runtime(error)) if error == full));
            }
            me.send(me.alias_with(options.unalias(Unalias::OnReply))?, 2)?;
            assert_eq!((me.receive()?, me.mailbox().len()), (Some(me.term(2)?), 0));
            Ok(())
        })
    });
}
