-- A read-only scratch buffer beside the source.
---@class cuf.Pane
---@field private name string
---@field private filetype string
---@field private buffer integer?
local Pane = {}
Pane.__index = Pane

---@param name string
---@param filetype string
---@return cuf.Pane
function Pane.new(name, filetype)
  return setmetatable({ name = name, filetype = filetype }, Pane)
end

---@return boolean
function Pane:is_open()
  return self.buffer ~= nil and vim.api.nvim_buf_is_valid(self.buffer)
end

--- Shows `text`, and leaves the cursor where it is.
---@param text string
function Pane:show(text)
  if not self:is_open() then
    self.buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(self.buffer, self.name)
    vim.bo[self.buffer].bufhidden = 'wipe'
    vim.bo[self.buffer].filetype = self.filetype
    vim.api.nvim_open_win(self.buffer, false, { split = 'right' })
  end
  vim.bo[self.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(self.buffer, 0, -1, false, vim.split(text, '\n', { trimempty = true }))
  vim.bo[self.buffer].modifiable = false
end

return Pane
