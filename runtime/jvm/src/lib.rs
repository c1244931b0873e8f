//! A Java 17 virtual machine on any gclab collector.
