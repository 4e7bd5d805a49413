class ReceiptsController < ApplicationController
  before_action :authenticate_user!

  def index
    @receipts = current_user.receipts.order(created_at: :desc)
  end

  def show
    @receipt = current_user.receipts.find(params[:id])
  end
end
