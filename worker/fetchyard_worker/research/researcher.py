"""The parts of search and answering that all threads of a process share."""

from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard_worker.research.answer.writer import Writer, choose_chats
from fetchyard_worker.research.embedding.embedder import Embedder
from fetchyard_worker.research.embedding.indexer import Indexer
from fetchyard_worker.research.ranking.reranker import Reranker
from fetchyard_worker.research.search.library import Library
from fetchyard_worker.research.search.web import WebSearch


class Researcher:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.reranker = Reranker(settings)
        self.embedder = Embedder(settings)
        self.indexer = Indexer(database, self.embedder)
        self.library = Library(settings, database, self.reranker, self.embedder, self.indexer)
        self.web = WebSearch(settings, database, self.reranker)
        answering_chat, self.rephrasing_chat = choose_chats(settings)
        self.writer = Writer(settings, answering_chat, self.reranker)

    def close(self) -> None:
        """Nothing is held open between steps; the models go with the process."""
