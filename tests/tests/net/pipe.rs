//! Pipes and FIFOs.

use std::io::ErrorKind;
use std::path::PathBuf;

use rustix::fs::{CWD, Mode, OFlags, fcntl_getfl, mkfifoat};
use uvrt::net::unix::pipe::{OpenOptions, Receiver, Sender, pipe};
use uvrt::prelude::*;

use crate::*;

fn fifo() -> io::Result<(PathBuf, tempfile::TempDir)> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("fifo");
    mkfifoat(CWD, &path, Mode::RWXU)?;
    Ok((path, directory))
}

#[test]
fn every_byte_arrives_before_the_end() {
    run(async || {
        let (mut sender, receiver) = pipe()?;
        uvrt::spawn(async move { sender.write_all(&pattern(1_000_003)).await });
        assert!(read_all(receiver).await? == pattern(1_000_003));
        Ok(())
    });
}

#[test]
fn a_waiting_write_fails_when_the_reader_goes() {
    run(async || {
        let (mut sender, receiver) = pipe()?;
        uvrt::spawn(async move { drop(receiver) });
        assert_eq!(kind(sender.write_all(&pattern(2 << 20)).await), ErrorKind::BrokenPipe);
        Ok(())
    });
}

#[test]
fn a_fifos_reader_waits_for_the_first_writer() {
    run(async || {
        let (path, _directory) = fifo()?;
        assert_eq!(errno(OpenOptions::new().open_sender(&path)), libc::ENXIO);
        let mut reading = pin!(read_all(OpenOptions::new().open_receiver(&path)?));
        waits_idly(&mut reading).await;
        OpenOptions::new().open_sender(&path)?.write_all(b"at last").await?;
        assert_eq!(reading.await?, b"at last");
        Ok(())
    });
}

#[test]
fn a_fifo_that_is_open_both_ways_outlasts_its_writers() {
    run(async || {
        let (path, _directory) = fifo()?;
        let mut receiver = OpenOptions::new().read_write(true).open_receiver(&path)?;
        for _ in 0..2 {
            OpenOptions::new().open_sender(&path)?.write_all(b"x").await?;
            assert_eq!(receiver.read(&mut [0; 9]).await?, 1);
            abandon(receiver.read(&mut [0; 9])).await;
        }
        Ok(())
    });
}

#[test]
fn only_the_right_end_of_a_pipe_is_adopted() -> io::Result<()> {
    let ((reader, writer), file) = (io::pipe()?, tempfile::NamedTempFile::new()?);
    assert_eq!(kind(Sender::from_owned_fd(reader.try_clone()?.into())), ErrorKind::InvalidInput);
    assert_eq!(kind(Receiver::from_owned_fd(writer.into())), ErrorKind::InvalidInput);
    assert_eq!(kind(OpenOptions::new().open_receiver(&file)), ErrorKind::InvalidInput);
    let receiver = Receiver::from_owned_fd(reader.into())?;
    assert!(fcntl_getfl(&receiver)?.contains(OFlags::NONBLOCK));
    assert!(!fcntl_getfl(receiver.into_blocking_fd()?)?.contains(OFlags::NONBLOCK));
    Ok(())
}
