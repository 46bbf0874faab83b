//! What holds for TCP and Unix streams alike.

macro_rules! stream_tests {
    ($module:ident, $pair:expr) => {
        mod $module {
            use std::io::{ErrorKind, IoSlice, IoSliceMut};

            use futures_lite::future::{poll_fn, try_zip};
            use uvrt::io::Interest;
            use uvrt::prelude::*;

            use crate::*;

            #[test]
            fn a_thousand_round_trips_arrive_intact() {
                run(async || {
                    let (mut client, server) = $pair?;
                    uvrt::spawn(async move { uvrt::io::copy(&server, &server).await });
                    for round in 0..1000u32 {
                        client.write_all(&round.to_le_bytes()).await?;
                        let mut echo = [0; 4];
                        client.read_exact(&mut echo).await?;
                        assert_eq!(u32::from_le_bytes(echo), round);
                    }
                    Ok(())
                });
            }

            #[test]
            fn a_short_read_is_followed_by_the_end_and_a_reply_can_still_be_written() {
                run(async || {
                    let (mut client, mut server) = $pair?;
                    client.write_all(b"hello").await?;
                    client.close().await?;
                    let mut buf = [0; 4096];
                    assert_eq!(server.read(&mut buf).await?, 5);
                    assert_eq!(server.read(&mut buf).await?, 0);
                    assert_eq!(server.read(&mut buf).await?, 0);
                    server.write_all(b"reply").await?;
                    server.close().await?;
                    assert_eq!(read_all(client).await?, b"reply");
                    Ok(())
                });
            }

            #[test]
            fn nothing_can_be_written_after_closing_and_closing_again_is_harmless() {
                run(async || {
                    let (mut client, _server) = $pair?;
                    client.close().await?;
                    assert_eq!(kind(client.write(b"late").await), ErrorKind::BrokenPipe);
                    client.close().await
                });
            }

            #[test]
            fn both_ends_can_write_six_megabytes_at_once() {
                run(async || {
                    let ((one, other), bytes) = ($pair?, pattern(6 << 20));
                    let exchange = async |mut stream| {
                        let reading = read_all(stream);
                        let writing = async {
                            uvrt::io::AsyncWriteExt::write_all(&mut stream, &bytes).await?;
                            uvrt::io::AsyncWriteExt::close(&mut stream).await
                        };
                        Ok::<_, io::Error>(try_zip(reading, writing).await?.0 == bytes)
                    };
                    assert_eq!(try_zip(exchange(&one), exchange(&other)).await?, (true, true));
                    Ok(())
                });
            }

            #[test]
            fn vectored_calls_take_more_slices_than_the_kernel_does() {
                run(async || {
                    let ((mut client, mut server), bytes) = ($pair?, pattern(4096));
                    let mut slices = vec![IoSlice::new(&[]); 2000];
                    slices.extend(bytes.chunks(1).map(IoSlice::new));
                    let mut left = &mut slices[..];
                    while !left.is_empty() {
                        let count = client.write_vectored(left).await?;
                        assert_ne!(count, 0);
                        IoSlice::advance_slices(&mut left, count);
                    }
                    let mut received = vec![0; 4096];
                    let mut slices: Vec<_> = (0..2000).map(|_| IoSliceMut::new(&mut [])).collect();
                    slices.extend(received.chunks_mut(1).map(IoSliceMut::new));
                    let mut left = &mut slices[..];
                    while !left.is_empty() {
                        let mut reader = pin!(&mut server);
                        let count =
                            poll_fn(|cx| reader.as_mut().poll_read_vectored(cx, left)).await?;
                        assert_ne!(count, 0);
                        IoSliceMut::advance_slices(&mut left, count);
                    }
                    assert_eq!(received, bytes);
                    Ok(())
                });
            }

            #[test]
            fn peeking_leaves_the_bytes() {
                run(async || {
                    let ((mut client, mut server), mut buf) = ($pair?, [0; 9]);
                    client.write_all(b"abc").await?;
                    assert_eq!(server.peek(&mut buf).await?, 3);
                    assert_eq!(server.peek(&mut buf[3..]).await?, 3);
                    assert_eq!(server.read(&mut buf[6..]).await?, 3);
                    assert_eq!(&buf, b"abcabcabc");
                    Ok(())
                });
            }

            #[test]
            fn readiness_and_the_try_methods_move_every_byte() {
                run(async || {
                    let ((client, server), mut buf) = ($pair?, [0; 65536]);
                    assert_eq!(kind(server.try_read(&mut buf)), ErrorKind::WouldBlock);
                    assert_eq!(client.try_write(b"")?, 0);
                    let ready = client.ready(Interest::READABLE | Interest::WRITABLE).await?;
                    assert!(ready.is_writable() && !ready.is_readable());
                    let mut owed = fill(|bytes| client.try_write_vectored(&[IoSlice::new(bytes)]));
                    while owed > 0 {
                        server.readable().await?;
                        match server.try_read_vectored(&mut [IoSliceMut::new(&mut buf)]) {
                            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                            count => owed -= count?,
                        }
                    }
                    client.writable().await?;
                    assert_eq!(client.try_write(b"!")?, 1);
                    assert_eq!(
                        server.async_io(Interest::READABLE, || server.try_read(&mut buf)).await?,
                        1
                    );
                    let blocked = server
                        .try_io(Interest::READABLE, || Err::<(), _>(ErrorKind::WouldBlock.into()));
                    assert_eq!(kind(blocked), ErrorKind::WouldBlock);
                    abandon(server.readable()).await;
                    Ok(())
                });
            }

            #[test]
            fn bytes_that_nobody_reads_do_not_spin_the_loop() {
                run(async || {
                    let (mut client, server) = $pair?;
                    abandon(server.readable()).await;
                    client.write_all(b"unread").await?;
                    waits_idly(std::future::pending::<()>()).await;
                    Ok(())
                });
            }

            #[test]
            fn dropping_the_writing_half_ends_the_stream_unless_it_is_forgotten() {
                run(async || {
                    let (client, server) = $pair?;
                    let (reader, writer) = client.into_split();
                    let (other_reader, other_writer) = server.into_split();
                    let mismatch = reader.reunite(other_writer).unwrap_err();
                    let (reader, writer) = mismatch.0.reunite(writer).unwrap().into_split();
                    mismatch.1.forget();
                    drop(writer);
                    assert_eq!(read_all(other_reader.as_ref()).await?, b"");
                    abandon(reader.readable()).await;
                    Ok(())
                });
            }
        }
    };
}

stream_tests!(tcp, tcp_pair());
stream_tests!(unix, uvrt::net::UnixStream::pair());
