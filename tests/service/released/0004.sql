BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE analyses (
	position INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	id VARCHAR NOT NULL,
	kind VARCHAR NOT NULL,
	status VARCHAR NOT NULL,
	review_status VARCHAR NOT NULL,
	created_at DATETIME NOT NULL,
	finished_at DATETIME,
	key_id VARCHAR NOT NULL,
	idempotency_key VARCHAR,
	patient_id VARCHAR,
	form JSON NOT NULL,
	files JSON NOT NULL,
	attempt INTEGER NOT NULL,
	findings JSON,
	models JSON NOT NULL, demo BOOLEAN DEFAULT 0 NOT NULL, progress FLOAT,
	CONSTRAINT uq_analyses_id UNIQUE (id),
	CONSTRAINT uq_analyses_key_id UNIQUE (key_id, idempotency_key),
	CONSTRAINT fk_analyses_key_id FOREIGN KEY(key_id) REFERENCES keys (id)
);
INSERT INTO "analyses" VALUES(1,'9020cb47-8aa6-4436-a01a-b74d3ce7aa4b','pharyngeal-images','done','final','2026-12-31 11:37:50.187074','2026-12-31 11:37:50.359991','5b042f560435',NULL,'007','{"patient_id": "007", "accession": null, "age": 60.0, "sex": "female", "device": null, "taken_on": null, "fps": null}','[{"sha256": "4b4cd2f7e42640e74298fdad0f08e73a15de95284450817549ba2b42e8ed5e55", "size": 50943}, {"sha256": "81aff7fb50e6db141a451bc162c406e95ef32869daa1e5297cfaf96378d94ace", "size": 19343}]',1,'{"status": "done", "reasons": [], "marks": {"images": [{"file": 0, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": true, "reasons": [], "quality": 1.826582431793213, "state": "proposed"}, {"file": 1, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": false, "reasons": [{"code": "too_dark", "message": "The throat is too dark. Turn on the flash or torch, and point it into the mouth."}], "quality": -8.937422752380371, "state": "proposed"}], "population": {"share": 0.481, "note": "Context, not this patient''s result: about 48% of women aged 60 in the US have been told that they have hypertension. The photos play no part in this figure."}}, "result": {"images": [{"file": 0, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": true, "reasons": [], "quality": 1.826582431793213, "state": "proposed", "scored": true, "heat_map": [[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.222, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.454, 0.021, 0.228, 0.987, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.256, 0.229, 1.0, 0.0, 0.014, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.161, 0.092, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]]}, {"file": 1, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": false, "reasons": [{"code": "too_dark", "message": "The throat is too dark. Turn on the flash or torch, and point it into the mouth."}], "quality": -8.937422752380371, "state": "proposed", "scored": false, "heat_map": null}], "hypertension": {"score": 0.003, "photos_score": 0.008, "threshold": 0.1568, "finding": "needs_review", "unproven": false}, "population_rate": 0.481, "population_rate_note": "Context, not this patient''s result: about 48% of women aged 60 in the US have been told that they have hypertension. The photos play no part in this figure."}, "unavailable": {}, "needs_review": true}','[{"name": "pharyngeal-gate", "version": "2026.12.31-5e9a1d01", "sha256": "680a749cad84a7ee33706e01a5c36712973551d59ab2135b7f1c61c5966971ed", "evidence": "model-labelled", "provider": "CPUExecutionProvider", "unproven": false}, {"name": "population-rate", "version": "2026.12.31-1751b964", "sha256": "860e30605516881a81b5c5d790d76dc6fd94c12cca46c0d8d242f18525bbd01f", "evidence": "clinical", "provider": "CPUExecutionProvider", "unproven": false}, {"name": "pharyngeal-images", "version": "2026.12.31-e9462872", "sha256": "f4bcebf5f4681283ad032cc6a37df040245a97792bccf618ae299e808cc4b004", "evidence": "simulated", "provider": "CPUExecutionProvider", "unproven": false}]',1,NULL);
INSERT INTO "analyses" VALUES(2,'c6d2c877-2ecc-41d2-b89d-556f2ec5812b','phonation','done','final','2026-12-31 11:37:51.682598','2026-12-31 11:37:52.048629','5b042f560435',NULL,NULL,'{"patient_id": null, "accession": null, "age": 61.0, "sex": null, "device": null, "taken_on": null, "fps": null}','[{"sha256": "45c6b5c6f4f747dd169ba4ae72f82d00ea2cd569e8d04f6101324cbabe9b0ff9", "size": 112230}]',1,'{"status": "done", "reasons": [], "marks": {"recording": {"duration_s": 2.5439002267573696, "sample_rate_hz": 22050, "codec": "pcm_s16le", "lossy": false, "channel": 0, "channels": 1}, "clips": [{"start_s": 0.67, "end_s": 1.27, "state": "proposed"}, {"start_s": 1.27, "end_s": 1.87, "state": "proposed"}], "refusal": null, "other_pitches": false}, "result": {"recording": {"duration_s": 2.5439002267573696, "sample_rate_hz": 22050, "codec": "pcm_s16le", "lossy": false, "channel": 0, "channels": 1}, "clips": [{"start_s": 0.67, "end_s": 1.27, "state": "proposed", "features": {"f0_mean_hz": 104.59, "f0_sd_hz": 0.83697, "f0_min_hz": 103.17, "f0_max_hz": 106.87, "unvoiced_fraction": 0.0, "jitter_local": 0.0066231, "jitter_absolute_s": 6.3318e-05, "jitter_rap": 0.0029526, "jitter_ppq5": 0.0048357, "jitter_ddp": 0.0088578, "shimmer_local": 0.10142, "shimmer_local_db": 0.89078, "shimmer_apq3": 0.057486, "shimmer_apq5": 0.0621, "shimmer_apq11": 0.070485, "shimmer_dda": 0.17246, "hnr_db": 22.159, "hnr_sd_db": 3.9056, "cpps_db": 12.391, "cpp_mean_db": 20.895, "cpp_sd_db": 1.5907, "qoq_mean": 0.35156, "qoq_sd": 0.0032723, "naq_mean": 0.13236, "naq_sd": 0.0022231, "qsq_mean": 1.3947, "qsq_sd": 0.054641, "hrf_mean_db": -5.3978, "hrf_sd_db": 0.1563, "h1h2_mean_db": 10.362, "h1h2_sd_db": 0.16831, "intensity_sd_db": 0.54032, "alpha_ratio_db": -33.066}}, {"start_s": 1.27, "end_s": 1.87, "state": "proposed", "features": {"f0_mean_hz": 104.28, "f0_sd_hz": 0.98911, "f0_min_hz": 102.54, "f0_max_hz": 107.36, "unvoiced_fraction": 0.0, "jitter_local": 0.0071234, "jitter_absolute_s": 6.8307e-05, "jitter_rap": 0.0032443, "jitter_ppq5": 0.0052972, "jitter_ddp": 0.0097328, "shimmer_local": 0.089989, "shimmer_local_db": 0.77833, "shimmer_apq3": 0.051207, "shimmer_apq5": 0.055363, "shimmer_apq11": 0.058099, "shimmer_dda": 0.15362, "hnr_db": 23.227, "hnr_sd_db": 4.0407, "cpps_db": 12.52, "cpp_mean_db": 21.165, "cpp_sd_db": 1.5904, "qoq_mean": 0.35156, "qoq_sd": 0.003244, "naq_mean": 0.13185, "naq_sd": 0.002177, "qsq_mean": 1.3925, "qsq_sd": 0.051738, "hrf_mean_db": -5.3103, "hrf_sd_db": 0.15639, "h1h2_mean_db": 10.302, "h1h2_sd_db": 0.16511, "intensity_sd_db": 0.40513, "alpha_ratio_db": -33.159}}], "features": {"f0_mean_hz": 104.44, "f0_sd_hz": 0.91304, "f0_min_hz": 102.86, "f0_max_hz": 107.12, "unvoiced_fraction": 0.0, "jitter_local": 0.0068733, "jitter_absolute_s": 6.5813e-05, "jitter_rap": 0.0030984, "jitter_ppq5": 0.0050665, "jitter_ddp": 0.0092953, "shimmer_local": 0.095704, "shimmer_local_db": 0.83455, "shimmer_apq3": 0.054347, "shimmer_apq5": 0.058732, "shimmer_apq11": 0.064292, "shimmer_dda": 0.16304, "hnr_db": 22.693, "hnr_sd_db": 3.9732, "cpps_db": 12.456, "cpp_mean_db": 21.03, "cpp_sd_db": 1.5905, "qoq_mean": 0.35156, "qoq_sd": 0.0032582, "naq_mean": 0.13211, "naq_sd": 0.0022001, "qsq_mean": 1.3936, "qsq_sd": 0.05319, "hrf_mean_db": -5.354, "hrf_sd_db": 0.15635, "h1h2_mean_db": 10.332, "h1h2_sd_db": 0.16671, "intensity_sd_db": 0.47273, "alpha_ratio_db": -33.112}, "pitch_floor_hz": 70.0, "pitch_ceiling_hz": 165.0, "cepstral_floor_hz": 60.0, "cepstral_ceiling_hz": 330.0, "signal_to_noise_db": 71.8, "conditions": {"vowel": "i", "coding": "lossless", "bandwidth": "full", "background": "none_heard"}, "comparison": null, "aspiration_risk": null}, "unavailable": {"aspiration_risk": "No pack for this score is installed, and none is shipped: it must be trained on a site''s own recordings with PAS scores from swallow studies. See `pharynx train phonation` and `pharynx packs install`."}, "needs_review": false}','[]',1,NULL);
CREATE TABLE keys (
	id VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	role VARCHAR NOT NULL,
	sha256 VARCHAR NOT NULL,
	created_at DATETIME NOT NULL,
	revoked_at DATETIME,
	CONSTRAINT pk_keys PRIMARY KEY (id),
	CONSTRAINT uq_keys_sha256 UNIQUE (sha256)
);
INSERT INTO "keys" VALUES('b12bbef0518e','Demo user','admin','b12bbef0518e','2026-12-31 11:37:47.432096','2026-12-31 11:37:47.430150');
INSERT INTO "keys" VALUES('5b042f560435','speech-pathologist','review','5b042f560435','2026-12-31 11:37:49.340943','2026-12-31 11:37:49.339021');
INSERT INTO "keys" VALUES('a84a72ab5547','ward-nurse','submit','a84a72ab5547','2026-12-31 11:37:49.692248','2026-12-31 11:37:49.691954');
CREATE TABLE links (
	sha256 VARCHAR NOT NULL,
	user_id VARCHAR,
	expires_at DATETIME NOT NULL,
	CONSTRAINT pk_links PRIMARY KEY (sha256),
	CONSTRAINT fk_links_user_id FOREIGN KEY(user_id) REFERENCES users (id)
);
INSERT INTO "links" VALUES('4bafc9f5c2fbbac80f046b3f469e68e65471a9f6d52e290986125f7d3c03a72f','a84a72ab5547','2027-01-01 11:37:49.695570');
CREATE TABLE reviews (
	analysis_id VARCHAR NOT NULL,
	revision INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	key_id VARCHAR NOT NULL,
	reviewer VARCHAR NOT NULL,
	marks JSON,
	outcomes JSON,
	note VARCHAR,
	signature VARCHAR,
	findings JSON NOT NULL,
	CONSTRAINT pk_reviews PRIMARY KEY (analysis_id, revision),
	CONSTRAINT fk_reviews_analysis_id FOREIGN KEY(analysis_id) REFERENCES analyses (id) ON DELETE CASCADE,
	CONSTRAINT fk_reviews_key_id FOREIGN KEY(key_id) REFERENCES keys (id)
);
INSERT INTO "reviews" VALUES('9020cb47-8aa6-4436-a01a-b74d3ce7aa4b',1,'2026-12-31 11:37:51.570460','5b042f560435','speech-pathologist','{"images": [{"index": 0, "accepted": true}, {"index": 1, "accepted": false}]}','{"hypertension": true}',NULL,'speech-pathologist','{"status": "done", "reasons": [], "marks": {"images": [{"file": 0, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": true, "reasons": [], "quality": 1.826582431793213, "state": "confirmed"}, {"file": 1, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": false, "reasons": [{"code": "too_dark", "message": "The throat is too dark. Turn on the flash or torch, and point it into the mouth."}], "quality": -8.937422752380371, "state": "confirmed"}], "population": {"share": 0.481, "note": "Context, not this patient''s result: about 48% of women aged 60 in the US have been told that they have hypertension. The photos play no part in this figure."}}, "result": {"images": [{"file": 0, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": true, "reasons": [], "quality": 1.826582431793213, "state": "confirmed", "scored": true, "heat_map": [[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.222, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.454, 0.021, 0.228, 0.987, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.256, 0.229, 1.0, 0.0, 0.014, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.161, 0.092, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]]}, {"file": 1, "frame": null, "time_s": null, "width": 560, "height": 480, "throat": {"x": 0.0, "y": 0.0, "width": 560.0, "height": 480.0}, "accepted": false, "reasons": [{"code": "too_dark", "message": "The throat is too dark. Turn on the flash or torch, and point it into the mouth."}], "quality": -8.937422752380371, "state": "confirmed", "scored": false, "heat_map": null}], "hypertension": {"score": 0.003, "photos_score": 0.008, "threshold": 0.1568, "finding": "below_threshold", "unproven": false}, "population_rate": 0.481, "population_rate_note": "Context, not this patient''s result: about 48% of women aged 60 in the US have been told that they have hypertension. The photos play no part in this figure."}, "unavailable": {}, "needs_review": false}');
INSERT INTO "reviews" VALUES('c6d2c877-2ecc-41d2-b89d-556f2ec5812b',1,'2026-12-31 11:37:52.332541','5b042f560435','speech-pathologist','{"clips": [{"start_s": 0.67, "end_s": 1.27, "confirm": false}]}','{"pas": 2}',NULL,'speech-pathologist','{"status": "done", "reasons": [], "marks": {"recording": {"duration_s": 2.5439002267573696, "sample_rate_hz": 22050, "codec": "pcm_s16le", "lossy": false, "channel": 0, "channels": 1}, "clips": [{"start_s": 0.67, "end_s": 1.27, "state": "proposed"}], "refusal": null, "other_pitches": false}, "result": {"recording": {"duration_s": 2.5439002267573696, "sample_rate_hz": 22050, "codec": "pcm_s16le", "lossy": false, "channel": 0, "channels": 1}, "clips": [{"start_s": 0.67, "end_s": 1.27, "state": "proposed", "features": {"f0_mean_hz": 104.59, "f0_sd_hz": 0.83697, "f0_min_hz": 103.17, "f0_max_hz": 106.87, "unvoiced_fraction": 0.0, "jitter_local": 0.0066231, "jitter_absolute_s": 6.3318e-05, "jitter_rap": 0.0029526, "jitter_ppq5": 0.0048357, "jitter_ddp": 0.0088578, "shimmer_local": 0.10142, "shimmer_local_db": 0.89078, "shimmer_apq3": 0.057486, "shimmer_apq5": 0.0621, "shimmer_apq11": 0.070485, "shimmer_dda": 0.17246, "hnr_db": 22.159, "hnr_sd_db": 3.9056, "cpps_db": 12.391, "cpp_mean_db": 20.895, "cpp_sd_db": 1.5907, "qoq_mean": 0.35156, "qoq_sd": 0.0032723, "naq_mean": 0.13236, "naq_sd": 0.0022231, "qsq_mean": 1.3947, "qsq_sd": 0.054641, "hrf_mean_db": -5.3978, "hrf_sd_db": 0.1563, "h1h2_mean_db": 10.362, "h1h2_sd_db": 0.16831, "intensity_sd_db": 0.54032, "alpha_ratio_db": -33.066}}], "features": {"f0_mean_hz": 104.59, "f0_sd_hz": 0.83697, "f0_min_hz": 103.17, "f0_max_hz": 106.87, "unvoiced_fraction": 0.0, "jitter_local": 0.0066231, "jitter_absolute_s": 6.3318e-05, "jitter_rap": 0.0029526, "jitter_ppq5": 0.0048357, "jitter_ddp": 0.0088578, "shimmer_local": 0.10142, "shimmer_local_db": 0.89078, "shimmer_apq3": 0.057486, "shimmer_apq5": 0.0621, "shimmer_apq11": 0.070485, "shimmer_dda": 0.17246, "hnr_db": 22.159, "hnr_sd_db": 3.9056, "cpps_db": 12.391, "cpp_mean_db": 20.895, "cpp_sd_db": 1.5907, "qoq_mean": 0.35156, "qoq_sd": 0.0032723, "naq_mean": 0.13236, "naq_sd": 0.0022231, "qsq_mean": 1.3947, "qsq_sd": 0.054641, "hrf_mean_db": -5.3978, "hrf_sd_db": 0.1563, "h1h2_mean_db": 10.362, "h1h2_sd_db": 0.16831, "intensity_sd_db": 0.54032, "alpha_ratio_db": -33.066}, "pitch_floor_hz": 70.0, "pitch_ceiling_hz": 165.0, "cepstral_floor_hz": 60.0, "cepstral_ceiling_hz": 330.0, "signal_to_noise_db": 71.7, "conditions": {"vowel": "i", "coding": "lossless", "bandwidth": "full", "background": "none_heard"}, "comparison": null, "aspiration_risk": null}, "unavailable": {"aspiration_risk": "No pack for this score is installed, and none is shipped: it must be trained on a site''s own recordings with PAS scores from swallow studies. See `pharynx train phonation` and `pharynx packs install`."}, "needs_review": false}');
CREATE TABLE sign_ins (
	sha256 VARCHAR NOT NULL,
	user_id VARCHAR NOT NULL,
	created_at DATETIME NOT NULL,
	seen_at DATETIME NOT NULL,
	CONSTRAINT pk_sign_ins PRIMARY KEY (sha256),
	CONSTRAINT fk_sign_ins_user_id FOREIGN KEY(user_id) REFERENCES users (id)
);
INSERT INTO "sign_ins" VALUES('b22a58e6691cffe55fbb7631fe249bf36d3a897efb82d0386380af3b49df3ec2','5b042f560435','2026-12-31 11:37:49.688715','2026-12-31 11:37:49.688722');
INSERT INTO "sign_ins" VALUES('dbc53b16b568f6184532950d93bdaead43877c4cf7c5048a2b5e9a494d75072b','5b042f560435','2026-12-31 11:37:50.104355','2026-12-31 11:37:50.104363');
CREATE TABLE sites (
	id VARCHAR NOT NULL,
	CONSTRAINT pk_sites PRIMARY KEY (id)
);
CREATE TABLE tries (
	id INTEGER NOT NULL,
	login_sha256 VARCHAR NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_tries PRIMARY KEY (id)
);
CREATE TABLE users (
	id VARCHAR NOT NULL,
	login VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	role VARCHAR NOT NULL,
	password_hash VARCHAR,
	disabled BOOLEAN NOT NULL,
	CONSTRAINT pk_users PRIMARY KEY (id),
	CONSTRAINT uq_users_login UNIQUE (login),
	CONSTRAINT fk_users_id FOREIGN KEY(id) REFERENCES keys (id)
);
INSERT INTO "users" VALUES('b12bbef0518e','demo','Demo user','admin','$argon2id$v=19$m=65536,t=3,p=4$c9RTXykbdfmN1SSgV1JLcA$KeiIHDRnKvMS+6ifbnTpccPDbVFVPUPlXlFpAyv4Qrs',0);
INSERT INTO "users" VALUES('5b042f560435','pathologist','speech-pathologist','review','$argon2id$v=19$m=65536,t=3,p=4$laTOVfJErnNzHGcBSFqnRw$/Mg5+Ykcp64KXsfgRfu9IIgPybUbiZ8/VYmXL9SLWTo',0);
INSERT INTO "users" VALUES('a84a72ab5547','nurse','ward-nurse','submit',NULL,0);
CREATE TABLE workers (
	id VARCHAR NOT NULL,
	seen_at DATETIME NOT NULL,
	models JSON NOT NULL,
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
CREATE INDEX ix_analyses_patient_id ON analyses (patient_id);
CREATE INDEX ix_tries_login_sha256 ON tries (login_sha256);
CREATE INDEX ix_analyses_facets ON analyses (kind, status, review_status, position);
CREATE INDEX ix_analyses_sender_facets ON analyses (key_id, kind, status, review_status, position);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('analyses',2);
COMMIT;
