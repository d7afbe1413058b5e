"""From a folder or a manifest to a list of utterances. No audio is opened."""

from voxflow.corpus.reading import read_corpus
from voxflow.corpus.speakers import alike_names
from voxflow.corpus.transcripts import read_transcript
from voxflow.corpus.utterance import Corpus, Utterance

__all__ = ["Corpus", "Utterance", "alike_names", "read_corpus", "read_transcript"]
