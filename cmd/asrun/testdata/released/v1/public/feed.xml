<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
 <id>urn:asrun:8c146ec239bdefdf1bfd2a862718a848</id>
 <title>Released evidence</title>
 <updated>2026-12-25T00:00:00Z</updated>
 <author>
  <name>Released evidence</name>
 </author>
 <link rel="self" href="feed.xml"></link>
 <link rel="alternate" href="index.html"></link>
 <entry>
  <id>urn:asrun:8c146ec239bdefdf1bfd2a862718a848:notes/exit-0-is-not-a-pass.html</id>
  <title>Exit 0 is not a pass</title>
  <updated>2026-12-25T00:00:00Z</updated>
  <link rel="alternate" href="notes/exit-0-is-not-a-pass.html"></link>
  <summary>Three versions of one function met the same two frozen assertions. One of them finished cleanly and was wrong twice.</summary>
 </entry>
</feed>
