-- A database of format 1, with every kind of saved event.
BEGIN IMMEDIATE;
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    title TEXT,
    updated REAL NOT NULL,
    prompts INTEGER NOT NULL DEFAULT 0,
    cost REAL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    finished_call TEXT,
    json TEXT NOT NULL
);
CREATE INDEX events_by_conversation ON events (conversation);
CREATE TABLE results (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    call TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (conversation, call)
);
CREATE TABLE grants (conversation TEXT, json TEXT NOT NULL);
CREATE INDEX grants_by_conversation ON grants (conversation);
CREATE TABLE waiting (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    call TEXT NOT NULL,
    PRIMARY KEY (conversation, call)
) WITHOUT ROWID;
CREATE TABLE prompts (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    at REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX prompts_by_time ON prompts (at);
CREATE VIRTUAL TABLE search USING fts5(text, columnsize = 0, tokenize = 'unicode61 remove_diacritics 2');
PRAGMA application_id = 1414877774;
PRAGMA user_version = 1;
INSERT INTO "conversations" VALUES('version1','Pay the bakery',1790000023.0,3,0.03);
INSERT INTO "events" VALUES(1,'version1',NULL,'{"type":"run_started","at":1790000000.0,"parent":null,"model":"claude-opus-5-5","effort":"high","launch":{}}');
INSERT INTO "events" VALUES(2,'version1',NULL,'{"type":"prompt_sent","at":1790000001.0,"parent":null,"text":"Pay the bakery","attachments":[]}');
INSERT INTO "events" VALUES(3,'version1',NULL,'{"type":"prefix_fixed","at":1790000002.0,"parent":null,"system":"Be brief.","server_notes":"","tools":[{"name":"bank__pay","description":"Pays.","input_schema":{"type":"object"}}],"routes":{"bank__pay":["bank","pay","f1"]}}');
INSERT INTO "events" VALUES(4,'version1',NULL,'{"type":"request_retried","at":1790000003.0,"parent":null,"reason":"Overloaded","attempt":2,"attempts":6,"delay":0.5}');
INSERT INTO "events" VALUES(5,'version1',NULL,'{"type":"reply_received","at":1790000004.0,"parent":null,"model":"claude-opus-5-5","content":[{"type":"tool_use","id":"c1","name":"bank__pay","input":{"amount":50}}],"stop_reason":"tool_use","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":0.01,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":null,"cache_saving":0.0,"use":"kept"}');
INSERT INTO "events" VALUES(6,'version1',NULL,'{"type":"call_proposed","at":1790000005.0,"parent":null,"call_id":"c1","server":"bank","tool":"pay","arguments":{"amount":50},"read_only":false,"fingerprint":"f1"}');
INSERT INTO "events" VALUES(7,'version1',NULL,'{"type":"call_waiting","at":1790000006.0,"parent":null,"call_id":"c1","why":"changes data"}');
INSERT INTO "events" VALUES(8,'version1',NULL,'{"type":"call_decided","at":1790000007.0,"parent":null,"call_id":"c1","allowed":true,"by":"person","who":"ada","reason":"Too much","edited":{"amount":5},"waited":1.0}');
INSERT INTO "events" VALUES(9,'version1',NULL,'{"type":"call_started","at":1790000008.0,"parent":null,"call_id":"c1","read_only":false}');
INSERT INTO "events" VALUES(10,'version1','c1','{"type":"call_finished","at":1790000009.0,"parent":null,"call_id":"c1","outcome":"done","content":[{"type":"text","text":"The whole…"}],"seconds":0.5,"stored":true}');
INSERT INTO "events" VALUES(11,'version1',NULL,'{"type":"reply_received","at":1790000010.0,"parent":null,"model":"claude-opus-5-5","content":[{"type":"text","text":"Paid."}],"stop_reason":"end_turn","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":0.01,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":null,"cache_saving":0.0,"use":"kept"}');
INSERT INTO "events" VALUES(12,'version1',NULL,'{"type":"run_ended","at":1790000011.0,"parent":null,"status":"answered","text":"Paid.","stop_reason":"end_turn","limit":null,"turns":2,"usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":0.02,"seconds":11.0}');
INSERT INTO "events" VALUES(13,'version1',NULL,'{"type":"run_started","at":1790000012.0,"parent":null,"model":"claude-opus-5-5","effort":"high","launch":{}}');
INSERT INTO "events" VALUES(14,'version1',NULL,'{"type":"prompt_sent","at":1790000013.0,"parent":null,"text":"Refused words","attachments":[]}');
INSERT INTO "events" VALUES(15,'version1',NULL,'{"type":"prompt_withdrawn","at":1790000014.0,"parent":null}');
INSERT INTO "events" VALUES(16,'version1',NULL,'{"type":"run_ended","at":1790000015.0,"parent":null,"status":"refused","text":"Declined.","stop_reason":null,"limit":null,"turns":0,"usage":{},"cost":0.0,"seconds":0.0}');
INSERT INTO "events" VALUES(17,'version1',NULL,'{"type":"run_started","at":1790000016.0,"parent":null,"model":"claude-opus-5-5","effort":"high","launch":{}}');
INSERT INTO "events" VALUES(18,'version1',NULL,'{"type":"prompt_sent","at":1790000017.0,"parent":null,"text":"Pay again","attachments":[]}');
INSERT INTO "events" VALUES(19,'version1',NULL,'{"type":"tools_changed","at":1790000018.0,"parent":null,"added":[],"routes":{},"gone":[],"note":"No change."}');
INSERT INTO "events" VALUES(20,'version1',NULL,'{"type":"tool_refused","at":1790000019.0,"parent":null,"server":"bank","tool":"odd","fingerprint":"f2","reason":"Bad schema"}');
INSERT INTO "events" VALUES(21,'version1',NULL,'{"type":"noticed","at":1790000020.0,"parent":null,"text":"Going on without bank.odd.","level":"warning"}');
INSERT INTO "events" VALUES(22,'version1',NULL,'{"type":"history_repaired","at":1790000021.0,"parent":null,"repair":"thinking"}');
INSERT INTO "events" VALUES(23,'version1',NULL,'{"type":"context_compacted","at":1790000022.0,"parent":null,"method":"cleared","cut":2,"tokens_before":1000,"opening":"","summary":""}');
INSERT INTO "events" VALUES(24,'version1',NULL,'{"type":"reply_received","at":1790000023.0,"parent":null,"model":"claude-opus-5-5","content":[{"type":"tool_use","id":"c2","name":"bank__pay","input":{"amount":9}}],"stop_reason":"tool_use","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":0.01,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":null,"cache_saving":0.0,"use":"kept"}');
INSERT INTO "events" VALUES(25,'version1',NULL,'{"type":"call_proposed","at":1790000024.0,"parent":null,"call_id":"c2","server":"bank","tool":"pay","arguments":{"amount":9},"read_only":false,"fingerprint":"f1"}');
INSERT INTO "events" VALUES(26,'version1',NULL,'{"type":"call_waiting","at":1790000025.0,"parent":null,"call_id":"c2","why":"changes data"}');
INSERT INTO "events" VALUES(27,'version1',NULL,'{"type":"run_ended","at":1790000026.0,"parent":null,"status":"waiting","text":"A call waits for approval.","stop_reason":null,"limit":null,"turns":0,"usage":{},"cost":0.0,"seconds":0.0}');
INSERT INTO "grants" VALUES(NULL,'{"arguments":null,"conversation":null,"definition":{"description":"Pays."},"server":"bank","tool":"pay","when":"args.amount < 10"}');
INSERT INTO "grants" VALUES('version1','{"arguments":{"amount":5},"conversation":"version1","definition":{"description":"Pays."},"server":"bank","tool":"pay","when":null}');
INSERT INTO "prompts" VALUES('version1',1790000001.0,'Pay the bakery');
INSERT INTO "prompts" VALUES('version1',1790000013.0,'Refused words');
INSERT INTO "prompts" VALUES('version1',1790000017.0,'Pay again');
INSERT INTO "results" VALUES('version1','c1','The whole receipt.');
INSERT INTO "waiting" VALUES('version1','c2');
INSERT INTO search (rowid, text) VALUES (2, 'Pay the bakery');
INSERT INTO search (rowid, text) VALUES (11, 'Paid.');
INSERT INTO search (rowid, text) VALUES (14, 'Refused words');
INSERT INTO search (rowid, text) VALUES (18, 'Pay again');
INSERT INTO "conversations" VALUES('crashed1','Check the café',1780000025.0,1,NULL);
INSERT INTO "events" VALUES(28,'crashed1',NULL,'{"type":"run_started","at":1780000000.0,"parent":null,"model":"local","effort":"low","launch":{"allow":["bank.pay when args.amount < 5"],"cwd":"/home/ada"}}');
INSERT INTO "events" VALUES(29,'crashed1',NULL,'{"type":"prompt_sent","at":1780000001.0,"parent":null,"text":"Check the café","attachments":[{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="}}]}');
INSERT INTO "events" VALUES(30,'crashed1',NULL,'{"type":"prefix_fixed","at":1780000002.0,"parent":null,"system":"Be brief.","server_notes":"Bank notes.","tools":[{"name":"bank__pay","description":"A tool.","input_schema":{"type":"object"}},{"name":"delegate","description":"A tool.","input_schema":{"type":"object"}}],"routes":{"bank__pay":["bank","pay","f1"],"delegate":["turnstile","delegate","f3"]}}');
INSERT INTO "events" VALUES(31,'crashed1',NULL,'{"type":"reply_received","at":1780000003.0,"parent":null,"model":"claude-opus-5-5","content":[{"type":"text","text":"Hal"}],"stop_reason":null,"usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":null,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":null,"cache_saving":0.0,"use":"discarded"}');
INSERT INTO "events" VALUES(32,'crashed1',NULL,'{"type":"reply_received","at":1780000004.0,"parent":null,"model":"claude-opus-5-5","content":[{"type":"thinking","thinking":"Ask first.","signature":"c2ln"},{"type":"tool_use","id":"d1","name":"delegate","input":{"task":"Look"}}],"stop_reason":"tool_use","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":null,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":null,"cache_saving":0.0,"use":"kept"}');
INSERT INTO "events" VALUES(33,'crashed1',NULL,'{"type":"call_proposed","at":1780000005.0,"parent":null,"call_id":"d1","server":"turnstile","tool":"delegate","arguments":{"task":"Look"},"read_only":true,"fingerprint":"f3"}');
INSERT INTO "events" VALUES(34,'crashed1',NULL,'{"type":"call_decided","at":1780000006.0,"parent":null,"call_id":"d1","allowed":true,"by":"mode","who":"trusted read","reason":"","edited":null,"waited":0.0}');
INSERT INTO "events" VALUES(35,'crashed1',NULL,'{"type":"call_started","at":1780000007.0,"parent":null,"call_id":"d1","read_only":true}');
INSERT INTO "events" VALUES(36,'crashed1',NULL,'{"type":"prompt_sent","at":1780000008.0,"parent":"d1","text":"Look","attachments":[]}');
INSERT INTO "events" VALUES(37,'crashed1',NULL,'{"type":"reply_received","at":1780000009.0,"parent":"d1","model":"claude-opus-5-5","content":[{"type":"text","text":"Seen."}],"stop_reason":"end_turn","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":null,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":null,"cache_saving":0.0,"use":"kept"}');
INSERT INTO "events" VALUES(38,'crashed1','d1','{"type":"call_finished","at":1780000010.0,"parent":null,"call_id":"d1","outcome":"done","content":[{"type":"text","text":"Seen."},{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="}}],"seconds":1.0,"stored":false}');
INSERT INTO "events" VALUES(39,'crashed1',NULL,'{"type":"reply_received","at":1780000011.0,"parent":null,"model":"claude-opus-5-5","content":[{"type":"tool_use","id":"p1","name":"bank__pay","input":{"amount":90}},{"type":"tool_use","id":"p2","name":"bank__pay","input":{"amount":1}},{"type":"tool_use","id":"p3","name":"bank__pay","input":{"amount":2}}],"stop_reason":"tool_use","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":null,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":"container_1","cache_saving":0.001,"use":"kept"}');
INSERT INTO "events" VALUES(40,'crashed1',NULL,'{"type":"call_proposed","at":1780000012.0,"parent":null,"call_id":"p1","server":"bank","tool":"pay","arguments":{"amount":90},"read_only":false,"fingerprint":"f1"}');
INSERT INTO "events" VALUES(41,'crashed1',NULL,'{"type":"call_proposed","at":1780000013.0,"parent":null,"call_id":"p2","server":"bank","tool":"pay","arguments":{"amount":1},"read_only":false,"fingerprint":"f1"}');
INSERT INTO "events" VALUES(42,'crashed1',NULL,'{"type":"call_proposed","at":1780000014.0,"parent":null,"call_id":"p3","server":"bank","tool":"pay","arguments":{"amount":2},"read_only":false,"fingerprint":"f1"}');
INSERT INTO "events" VALUES(43,'crashed1',NULL,'{"type":"call_decided","at":1780000015.0,"parent":null,"call_id":"p1","allowed":false,"by":"rule","who":"deny bank.pay when args.amount > 50","reason":"","edited":null,"waited":0.0}');
INSERT INTO "events" VALUES(44,'crashed1','p1','{"type":"call_finished","at":1780000016.0,"parent":null,"call_id":"p1","outcome":"denied","content":[{"type":"text","text":"Denied."}],"seconds":0.0,"stored":false}');
INSERT INTO "events" VALUES(45,'crashed1',NULL,'{"type":"call_decided","at":1780000017.0,"parent":null,"call_id":"p2","allowed":true,"by":"grant","who":"allow bank.pay when args.amount < 10","reason":"","edited":null,"waited":0.0}');
INSERT INTO "events" VALUES(46,'crashed1',NULL,'{"type":"call_started","at":1780000018.0,"parent":null,"call_id":"p2","read_only":false}');
INSERT INTO "events" VALUES(47,'crashed1',NULL,'{"type":"run_started","at":1780000019.0,"parent":null,"model":"local","effort":"low","launch":{}}');
INSERT INTO "events" VALUES(48,'crashed1','p2','{"type":"call_finished","at":1780000020.0,"parent":null,"call_id":"p2","outcome":"unknown","content":[{"type":"text","text":"Outcome unknown."}],"seconds":0.0,"stored":false}');
INSERT INTO "events" VALUES(49,'crashed1','p3','{"type":"call_finished","at":1780000021.0,"parent":null,"call_id":"p3","outcome":"not_started","content":[{"type":"text","text":"Not started."}],"seconds":0.0,"stored":false}');
INSERT INTO "events" VALUES(50,'crashed1',NULL,'{"type":"tools_changed","at":1780000022.0,"parent":null,"added":[{"name":"shop__stock","description":"A tool.","input_schema":{"type":"object"},"defer_loading":true}],"routes":{"shop__stock":["shop","stock","f4"]},"gone":["bank__pay"],"note":"The tools changed."}');
INSERT INTO "events" VALUES(51,'crashed1',NULL,'{"type":"reply_received","at":1780000023.0,"parent":null,"model":"claude-opus-5-5","content":[{"type":"text","text":"It was looked at."}],"stop_reason":"end_turn","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":null,"seconds":1.0,"request_id":"req_1","stop_details":null,"container":null,"cache_saving":0.0,"use":"summary"}');
INSERT INTO "events" VALUES(52,'crashed1',NULL,'{"type":"context_compacted","at":1780000024.0,"parent":null,"method":"summarised","cut":3,"tokens_before":9000,"opening":"Check the café","summary":"It was looked at."}');
INSERT INTO "events" VALUES(53,'crashed1',NULL,'{"type":"reply_received","at":1780000025.0,"parent":null,"model":"claude-opus-5-5","content":[],"stop_reason":"refusal","usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":5},"cost":null,"seconds":1.0,"request_id":"req_1","stop_details":{"type":"refusal","category":null},"container":null,"cache_saving":0.0,"use":"discarded"}');
INSERT INTO "events" VALUES(54,'crashed1',NULL,'{"type":"run_ended","at":1780000026.0,"parent":null,"status":"limit","text":"The limit of 4 turns was reached.","stop_reason":null,"limit":"turns","turns":4,"usage":{},"cost":null,"seconds":0.0}');
INSERT INTO "events" VALUES(55,'crashed1',NULL,'{"type":"call_proposed","at":1780000027.0,"parent":null,"call_id":"direct_1","server":"shop","tool":"stock","arguments":{},"read_only":true,"fingerprint":"f4"}');
INSERT INTO "events" VALUES(56,'crashed1',NULL,'{"type":"call_decided","at":1780000028.0,"parent":null,"call_id":"direct_1","allowed":true,"by":"direct","who":"ada","reason":"","edited":null,"waited":0.0}');
INSERT INTO "events" VALUES(57,'crashed1',NULL,'{"type":"call_started","at":1780000029.0,"parent":null,"call_id":"direct_1","read_only":true}');
INSERT INTO "events" VALUES(58,'crashed1','direct_1','{"type":"call_finished","at":1780000030.0,"parent":null,"call_id":"direct_1","outcome":"failed","content":[{"type":"text","text":"Closed."}],"seconds":0.1,"stored":false}');
INSERT INTO "prompts" VALUES('crashed1',1780000001.0,'Check the café');
INSERT INTO search (rowid, text) VALUES (29, 'Check the café');
COMMIT;
