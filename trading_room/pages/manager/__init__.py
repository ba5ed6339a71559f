"""The manager's office: reviews, discovery, and what the owner gives it to read."""

from django.urls import path

from trading_room.pages.manager import discovery, research, reviews, theses

urlpatterns = [
    path("reviews/", reviews.show, name="reviews"),
    path("reviews/<int:number>/", reviews.show, name="review"),
    path("reviews/request/", reviews.ask, name="review_request"),
    path("reviews/stocks/<str:ticker>/", reviews.thesis_history, name="thesis_history"),
    path("reviews/stocks/<str:ticker>/checks/", theses.save_check, name="thesis_check_new"),
    path("reviews/stocks/<str:ticker>/checks/<int:number>/", theses.save_check, name="thesis_check"),
    path("reviews/stocks/<str:ticker>/draft/", theses.redraft, name="thesis_redraft"),
    path("reviews/stocks/<str:ticker>/draft/<int:number>/", theses.accept_draft, name="thesis_accept"),
    path("reviews/stocks/<str:ticker>/report/", theses.request_report, name="research_report_request"),
    path("research/reports/<int:number>/", theses.report, name="research_report"),
    path("discovery/", discovery.show, name="discovery"),
    path("discovery/<int:number>/", discovery.show, name="discovery_run"),
    path("discovery/request/", discovery.ask, name="discovery_request"),
    path("research/", research.show, name="research"),
    path("research/memos/", research.save_memo, name="memo_new"),
    path("research/memos/<int:number>/", research.save_memo, name="memo"),
    path("research/memos/<int:number>/delete/", research.delete_memo, name="memo_delete"),
    path("research/feeds/", research.add_feed, name="feed_new"),
    path("research/feeds/read/", research.read_feeds, name="feeds_read"),
    path("research/feeds/<int:number>/delete/", research.delete_feed, name="feed_delete"),
    path("research/documents/", research.documents, name="research_documents"),
]
