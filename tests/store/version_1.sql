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
COMMIT;
