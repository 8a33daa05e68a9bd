"""The table of released modules and names that now live elsewhere. `redirects` serves it.

A row is `"module": "module"` or `"module:Name": "module:Name"`, the released path first and
today's second. A package's row covers every module under it that has no row of its own.
"""

MOVED: dict[str, str] = {
    # Audio
    "backline_opendaw.analysis": "backline_audio.analysis",
    "backline_opendaw.analysis.paths": "backline_audio.analysis.viterbi",
    "backline_opendaw.mastering": "backline_audio.mastering",
    "backline_opendaw.mastering.framing": "backline_audio.metering.framing",
    "backline_opendaw.mastering.loudness": "backline_audio.metering.loudness",
    "backline_opendaw.mastering.meter": "backline_audio.metering.meter",
    "backline_opendaw.mastering.outline": "backline_audio.mastering.envelope",
    "backline_opendaw.mastering.oversampling": "backline_audio.metering.oversampling",
    "backline_opendaw.mastering.progress": "backline_audio.metering.progress",
    "backline_opendaw.mastering.rehearsal": "backline_audio.mastering.mp3_trial",
    "backline_opendaw.mastering.spectrum": "backline_audio.metering.spectrum",
    "backline_opendaw.transcription": "backline_audio.transcription",
    "backline_service.audio": "backline_audio.files",
    "backline_opendaw.analysis.findings:NOTICEABLE_DB": (
        "backline_audio.problems.departures:NOTICEABLE_DB"
    ),
    "backline_opendaw.serving.master_tool:MAX_STEM_BYTES": (
        "backline_opendaw.serving.audio_batch:MAX_STEM_BYTES"
    ),
    "backline_opendaw.analysis.beats:Pulse": "backline_audio.analysis.beats:BeatGrid",
    "backline_opendaw.analysis.beats:SHARPNESS": "backline_audio.analysis.bars:SHARPNESS",
    "backline_opendaw.analysis.beats:TIGHTNESS": "backline_audio.analysis.following:TIGHTNESS",
    **{
        f"backline_opendaw.analysis.chords:{name}": f"backline_audio.analysis.retired:{name}"
        for name in ("SHAPES", "BASS_SHARES", "NO_CHORD_FIT", "HOLD_S", "SHARPNESS", "COMPRESSION")
    },
    "backline_opendaw.analysis.key:Key": "backline_audio.analysis.key:KeyEstimate",
    "backline_opendaw.mastering:Delivery": "backline_audio.mastering:DeliveredFile",
    "backline_opendaw.mastering.delivery:Delivery": (
        "backline_audio.mastering.delivery:DeliveredFile"
    ),
    "backline_opendaw.mastering.outline:Outline": "backline_audio.mastering.envelope:Envelope",
    "backline_opendaw.mastering.plain:PlainDelivery": (
        "backline_audio.mastering.plain:MeteredWriter"
    ),
    "backline_opendaw.mastering.rehearsal:Rehearsal": "backline_audio.mastering.mp3_trial:Mp3Trial",
    "backline_opendaw.mastering.release:Brief": "backline_audio.mastering.release:MasterSettings",
    "backline_opendaw.mastering:Measurement": "backline_audio.metering.meter:Measurement",
    "backline_opendaw.mastering:Meter": "backline_audio.metering.meter:Meter",
    "backline_opendaw.mastering:Progress": "backline_audio.metering.progress:Progress",
    "backline_opendaw.mastering:measure": "backline_audio.metering.meter:measure",
    # Music
    "backline_opendaw.midi": "backline_music.midi",
    "backline_opendaw.music": "backline_music",
    "backline_opendaw.music.generating": "backline_music.generators",
    "backline_opendaw.music.generating.generators": "backline_music.generators.kinds",
    "backline_opendaw.music.transforms.step": "backline_music.transforms.context",
    "backline_opendaw.notation": "backline_music.notation",
    "backline_opendaw.music.generating.arranging:Brief": (
        "backline_music.generators.arranging:ArrangementSpec"
    ),
    "backline_opendaw.music.theory.suggesting:Route": "backline_music.theory.suggesting:Modulation",
    "backline_opendaw.music.transforms.step:Turn": (
        "backline_music.transforms.context:TransformContext"
    ),
    "backline_opendaw.music.transforms.step:Surroundings": (
        "backline_music.transforms.context:SongContext"
    ),
    # The DAW
    "backline_opendaw.serving.audio_batch:Entry": "backline_service.audio_lists:Entry",
    "backline_opendaw.serving.audio_batch:MAX_FILES": "backline_service.audio_lists:MAX_FILES",
    "backline_opendaw.serving.audio_batch:entries": "backline_service.audio_lists:entries",
    "backline_opendaw.serving.audio_batch:failure_of_all": (
        "backline_service.audio_lists:failure_of_all"
    ),
    "backline_opendaw.serving.audio_batch:failure_of_file": (
        "backline_service.audio_lists:failure_of_file"
    ),
    "backline_opendaw.serving.audio_batch:AUDIO_SUFFIXES": (
        "backline_service.audio_formats:AUDIO_SUFFIXES"
    ),
    "backline_opendaw.editing.importing:AUDIO_SUFFIXES": (
        "backline_service.audio_formats:AUDIO_SUFFIXES"
    ),
    "backline_opendaw.serving.side_process:LENGTH_BYTES": (
        "backline_service.child_process:LENGTH_BYTES"
    ),
    "backline_opendaw.serving.side_process:NICENESS": "backline_service.child_process:NICENESS",
    "backline_opendaw.serving.side_process:PROGRESS_GAP_S": (
        "backline_service.child_process:PROGRESS_GAP_S"
    ),
    "backline_opendaw.editing.arranging": "backline_opendaw.editing.arrangement.arranging",
    "backline_opendaw.editing.audio": "backline_opendaw.editing.arrangement.audio",
    "backline_opendaw.editing.automation": "backline_opendaw.editing.arrangement.automation",
    "backline_opendaw.editing.checking": "backline_opendaw.inspection.validation",
    "backline_opendaw.editing.clips": "backline_opendaw.editing.arrangement.clips",
    "backline_opendaw.editing.colors": "backline_opendaw.editing.mixer.colors",
    "backline_opendaw.editing.curves": "backline_opendaw.editing.arrangement.curves",
    "backline_opendaw.editing.devices": "backline_opendaw.editing.chains.devices",
    "backline_opendaw.editing.differences": "backline_opendaw.inspection.differences",
    "backline_opendaw.editing.freezing": "backline_opendaw.editing.mixer.freezing",
    "backline_opendaw.editing.importing": "backline_opendaw.interchange.importing",
    "backline_opendaw.editing.kit": "backline_opendaw.editing.chains.kit",
    "backline_opendaw.editing.lanes": "backline_opendaw.editing.mixer.lanes",
    "backline_opendaw.editing.loading": "backline_opendaw.editing.chains.loading",
    "backline_opendaw.editing.modular": "backline_opendaw.editing.chains.modular",
    "backline_opendaw.editing.notes": "backline_opendaw.editing.arrangement.notes",
    "backline_opendaw.editing.params": "backline_opendaw.editing.chains.params",
    "backline_opendaw.editing.parts": "backline_opendaw.editing.arrangement.parts",
    "backline_opendaw.editing.placement": "backline_opendaw.editing.arrangement.placement",
    "backline_opendaw.editing.presets": "backline_opendaw.editing.chains.presets",
    "backline_opendaw.editing.regions": "backline_opendaw.editing.arrangement.regions",
    "backline_opendaw.editing.render_requests": "backline_opendaw.render.requests",
    "backline_opendaw.editing.routing": "backline_opendaw.editing.mixer.routing",
    "backline_opendaw.editing.scripts": "backline_opendaw.editing.chains.scripts",
    "backline_opendaw.editing.sounds": "backline_opendaw.editing.mixer.sounds",
    "backline_opendaw.editing.stem_requests": "backline_opendaw.render.stem_requests",
    "backline_opendaw.editing.stretching": "backline_opendaw.editing.arrangement.stretching",
    "backline_opendaw.editing.timeline": "backline_opendaw.editing.arrangement.timeline",
    "backline_opendaw.editing.tracks": "backline_opendaw.editing.mixer.tracks",
    "backline_opendaw.interchange.archives": "backline_opendaw.project.archives",
    "backline_opendaw.interchange.assets": "backline_opendaw.project.assets",
    "backline_opendaw.interchange.bundle": "backline_opendaw.project.bundle",
    "backline_opendaw.music.in_song": "backline_opendaw.composing",
    "backline_opendaw.music.in_song.composing": "backline_opendaw.composing.applying",
    "backline_opendaw.editing.differences:Thing": (
        "backline_opendaw.inspection.differences:SongElement"
    ),
    "backline_opendaw.editing.parts:Reading": (
        "backline_opendaw.editing.arrangement.parts:PartNotes"
    ),
    "backline_opendaw.editing.regions:Plan": (
        "backline_opendaw.editing.arrangement.regions:RegionSteps"
    ),
    "backline_opendaw.music.in_song.plans:Plan": "backline_opendaw.composing.plans:Composition",
    "backline_opendaw.music.in_song.plans:Wish": "backline_opendaw.composing.plans:PartRequest",
    "backline_opendaw.music.in_song.plans:Line": "backline_opendaw.composing.plans:TrackPart",
    "backline_opendaw.project.journal:Playback": "backline_opendaw.project.journal:Replay",
    "backline_opendaw.render.plan:Song": "backline_opendaw.render.plan:SongTiming",
    "backline_opendaw.render.track_cache:CHUNK_FRAMES": (
        "backline_opendaw.render.chunks:CHUNK_FRAMES"
    ),
    "backline_opendaw.engine.bridge:RenderPage.errands": (
        "backline_opendaw.engine.bridge:RenderPage.background_tasks"
    ),
    "backline_opendaw.engine.bridge:RenderPage.finish_errands": (
        "backline_opendaw.engine.bridge:RenderPage.finish_background_tasks"
    ),
    # The console
    "backline_console.x32.link": "backline_console.osc.link",
    "backline_console.x32.osc_row": "backline_console.osc.row",
    "backline_console.x32.scales": "backline_console.osc.scales",
    "backline_console.practice.channel_rows:STRIP": "backline_service.desk_rows:STRIP",
    "backline_console.x32.channel_rows:STRIP": "backline_service.desk_rows:STRIP",
    "backline_console.x32.channel_rows:Layout": "backline_console.osc.tables:Layout",
    "backline_console.x32.driver:HEARD_WITHIN_S": "backline_console.osc.driver:HEARD_WITHIN_S",
    "backline_console.practice.mixer:BAND": "backline_console.rows.signal_flow:BAND",
    "backline_console.practice.signal_flow:Tones": "backline_console.rows.signal_flow:Tones",
    "backline_console.practice.kinds:View": "backline_console.rows.model:View",
    "backline_console.tools.moving:Report": "backline_console.tools.moving:MoveStatus",
    "backline_console.tools.planning:Plan": "backline_console.tools.planning:PlannedMove",
    # Stems
    "backline_stems.engine.pipeline:ENCODING": "backline_stems.engine.stem_file:ENCODING",
    "backline_stems.engine.__main__": "backline_service.child_process",
    "backline_stems.shelf": "backline_stems.split_cache",
    "backline_stems.shelf:Shelf": "backline_stems.split_cache:SplitCache",
    "backline_stems.engine.workers:LocalWorker": "backline_stems.engine.runner:LocalWorker",
    "backline_stems.engine.workers:open_workers": "backline_stems.engine.entry:open_workers",
    "backline_stems.model_process:COMMAND": "backline_service.child_process:COMMAND",
    "backline_stems.engine.chunks:Tap": "backline_stems.engine.chunks:BlockReader",
    "backline_stems.engine.workers:Account": "backline_stems.engine.workers:RunSummary",
    "backline_stems.splitter:Delivery": "backline_stems.splitter:SplitResult",
    # The show
    "backline_show.backing.maker:Brief": "backline_show.backing.maker:BackingTrackSpec",
    "backline_show.backing.plan:Plan": "backline_show.backing.plan:RenderSpec",
    "backline_show.backends.desk:CONFIRM_REQUIRED": "backline_service.desk_rows:CONFIRM_REQUIRED",
    "backline_show.backends.peer:given": "backline_service.wire:given",
    "backline_show.checks.line_check:CLEARLY_HEARD_DBFS": (
        "backline_show.checks.onward:CLEARLY_HEARD_DBFS"
    ),
    "backline_show.checks.line_check:Report": "backline_show.checks.line_check:LineCheckReport",
    "backline_show.checks.signal_path:Heard": "backline_show.checks.signal_path:MeterSummary",
    "backline_show.checks.signal_path:Keyboard": "backline_show.checks.signal_path:MainStageStatus",
    "backline_show.cues.caller:Account": "backline_show.cues.caller:CueResult",
    "backline_show.cues.choosing:Order": "backline_show.cues.choosing:CueRequest",
    "backline_show.cues.choosing:Resolving": "backline_show.cues.choosing:SongToResolve",
    "backline_show.cues.choosing:Sending": "backline_show.cues.choosing:StepsToSend",
    # The corpus
    "backline_corpus.citations:Finding": "backline_corpus.citations:CitationCheck",
    "backline_corpus.ledger:Job": "backline_corpus.ledger:LedgerJob",
    "backline_corpus.ledger:Probe": "backline_corpus.ledger:HttpProbe",
    "backline_corpus.repository:Reading": "backline_corpus.repository:RepositoryView",
    "backline_corpus.search.knowledge:Declined": "backline_corpus.search.knowledge:ServerError",
    "backline_corpus.search.local:Found": "backline_corpus.search.local:SearchResult",
    "backline_corpus.search.model:Model": "backline_corpus.search.model:EmbeddingModel",
    "backline_corpus.suites.source:Place": "backline_corpus.suites.source:PathExpression",
    "backline_corpus.search.model:NICENESS": "backline_service.child_process:NICENESS",
    # MainStage
    "backline_mainstage.midi.bridge:Delivery": "backline_mainstage.midi.bridge:SendResult",
    "backline_mainstage.mirror:Request": "backline_mainstage.mirror:PendingRefresh",
    "backline_mainstage.msp2:Damage": "backline_mainstage.msp2:LostFrame",
    "backline_mainstage.msp2:Foreign": "backline_mainstage.msp2:OtherSysex",
    "backline_mainstage.msp2:Heard": "backline_mainstage.msp2:Received",
    "backline_mainstage.reports:Assembly": "backline_mainstage.reports:PartialSnapshot",
    "backline_mainstage.stage:Account": "backline_mainstage.stage:ChangeResult",
    # The gateway and the command
    "backline_cli.smoke.probe": "backline_cli.smoke.client",
    "backline_cli.smoke.probe:Probe": "backline_cli.smoke.client:SmokeClient",
    "backline_cli.supervisor:Ending": "backline_cli.supervisor:ChildExit",
    "backline_gateway.activity:Call": "backline_gateway.activity:CallRecord",
}
